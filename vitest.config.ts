import { existsSync, statfsSync } from 'node:fs';
import { configDefaults, defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import {
  describeSkipped,
  filesUsing,
  missingRequirements,
  requirements,
  temporal,
} from './test/support/requirements.js';

// Tests kill processes, never the machine, so their thousands of synced commits need no disk.
const memory = '/dev/shm';
const hasRoom = ({ bavail, bsize }: { bavail: number; bsize: number }) => bavail * bsize > 2 ** 31;
if (existsSync(memory) && hasRoom(statfsSync(memory))) process.env.TMPDIR ??= memory;

// Rarer garbage collection saves Temporal and the tests about a tenth of their time.
process.env.GOGC ??= '400';
const execArgv = ['--min-semi-space-size=32', '--max-semi-space-size=64'];

const longSimulations = ['test/simulation/{simulation,sabotage}.test.ts'];
const slowest = [
  'web/page',
  'recovery/crashes',
  'plan/limits',
  'chat/chat',
  'load/load',
  'simulation/simulation',
  'simulation/sabotage',
  'templates/limits',
];

/** A slow file that starts last would keep the other workers idle. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification) => slowest.some((name) => moduleId.endsWith(`${name}.test.ts`));
    return (await super.sort(files)).sort((a, b) => Number(isSlow(b)) - Number(isSlow(a)));
  }
}

export default defineConfig(async ({ mode }) => {
  const isQuick = mode === 'quick';
  if (isQuick) process.env.HOLDPOINT_QUICK_TESTS = '1';
  const missing = isQuick ? requirements : await missingRequirements();
  if (process.env.CI && !isQuick && missing.length > 0) {
    throw new Error(missing.map(({ name, install }) => `CI skips nothing, so install ${name}: ${install}.`).join('\n'));
  }
  const lastWords = isQuick
    ? 'These were the tests that need no server, less the long simulations. `npm test` runs all.'
    : describeSkipped(missing) || 'Nothing was skipped for a missing server or program.';

  const exclude = [
    ...configDefaults.exclude,
    ...(isQuick ? longSimulations : []),
    ...missing.filter(({ partly }) => !partly).flatMap(filesUsing),
  ];
  const engine = filesUsing(temporal);
  const surfaces = ['test/surfaces/**/*.test.ts'];
  // Vitest runs a project's global set-up only when one of its files is selected, so unit tests start no server.
  const globalSetup = missing.includes(temporal) ? [] : ['test/support/global-setup.ts'];
  const projects = [
    { name: 'unit', include: ['test/**/*.test.ts'], exclude: [...exclude, ...engine, ...surfaces] },
    { name: 'engine', include: engine, exclude: [...exclude, ...surfaces], globalSetup },
    { name: 'surfaces', include: surfaces, exclude, globalSetup },
  ];

  const everyProject = {
    // Loading the sources takes longer than most files' tests. So files share a process, and must leave it clean.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    execArgv,
    setupFiles: ['test/support/file-setup.ts'],
    testTimeout: 180_000,
    hookTimeout: 90_000,
  };

  return {
    test: {
      // Many tests wait for a server or a timer, so two cores keep three workers busy.
      maxWorkers: 3,
      sequence: { sequencer: SlowestFirst },
      reporters: ['default', { onTestRunEnd: () => console.log(`${lastWords}\n`) }],
      projects: projects.map((project) => ({ test: { ...everyProject, ...project } })),
    },
  };
});
