import { existsSync, statfsSync } from 'node:fs';
import { configDefaults, defineConfig } from 'vitest/config';

const engine = ['test/{actions,commands,engine,load,workflows}/**/*.test.ts', 'test/runtime/*.test.ts'];
const surfaces = ['test/surfaces/**/*.test.ts'];
const globalSetup = 'test/support/temporal-setup.ts';

// Tests kill processes, never the machine, so their thousands of synced commits need no disk.
const memory = '/dev/shm';
const hasRoom = ({ bavail, bsize }: { bavail: number; bsize: number }) => bavail * bsize > 2 ** 31;
if (existsSync(memory) && hasRoom(statfsSync(memory))) process.env.TMPDIR ??= memory;

export default defineConfig({
  test: {
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 90_000,
    // Vitest runs a project's global set-up only when one of its files is selected, so unit tests start no server.
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...configDefaults.exclude, ...engine, ...surfaces],
        },
      },
      { extends: true, test: { name: 'engine', include: engine, globalSetup } },
      { extends: true, test: { name: 'surfaces', include: surfaces, globalSetup } },
    ],
  },
});
