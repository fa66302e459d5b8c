import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { stopEngine } from '../../../src/runtime/embedded/index.js';

export const builtCli = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

export interface Place {
  directory: string;
  env?: Record<string, string>;
}

/** The test's own environment, less what would change the CLI's behaviour. */
export function environmentOf({ env }: Place): NodeJS.ProcessEnv {
  const { CI, TEMPORAL_ADDRESS, ...own } = process.env;
  return { ...own, HOLDPOINT_ACTOR: 'ana', ...env };
}

/** Starts Node with no terminal. The process ends with the test at the latest. */
export function startNode(place: Place, args: string[]) {
  const child = spawn(process.execPath, args, { cwd: place.directory, env: environmentOf(place) });
  onTestFinished(() => void child.kill('SIGKILL'));
  let stdout = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    stdout += chunk;
  });
  const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr, [code]]) => ({
    code,
    stdout,
    stderr,
  }));
  return { child, ended, printed: () => stdout };
}

export function holdpoint(place: Place, ...args: string[]) {
  return startNode(place, [builtCli, ...args]).ended;
}

/** Fails unless standard output is exactly one JSON value. */
export async function holdpointJson(place: Place, ...args: string[]) {
  const { code, stdout, stderr } = await holdpoint(place, '--json', ...args);
  return { code, stderr, value: JSON.parse(stdout) };
}

export function writeJob({ directory }: Place, job: object): string {
  writeFileSync(join(directory, 'job.yaml'), stringify(job));
  return 'job.yaml';
}

/** An empty folder. It goes with the test, and so does an engine that was started there. */
export function emptyPlace(env?: Place['env']): Place {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'holdpoint-cli-')));
  onTestFinished(async () => {
    await stopEngine(join(directory, '.holdpoint'));
    rmSync(directory, { recursive: true, force: true });
  });
  return { directory, env };
}
