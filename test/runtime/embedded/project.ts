import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { stopEngine } from '../../../src/runtime/embedded/index.js';
import { identify } from '../../../src/runtime/embedded/processes.js';

/** A throwaway project, with an awkward name. Its processes end with the test. */
export function createProject(workerBehaviour = 'obedient') {
  const directory = mkdtempSync(join(tmpdir(), "holdpoint o'neil #1?-"));
  const stateDirectory = join(directory, '.holdpoint');
  const configFile = join(directory, 'holdpoint.yaml');
  writeFileSync(configFile, workerBehaviour);
  onTestFinished(async () => {
    await stopEngine(stateDirectory, 100);
    rmSync(directory, { recursive: true, force: true });
  });
  return {
    directory,
    stateDirectory,
    worker: { stateDirectory, configFile, fingerprint: {}, script: join(import.meta.dirname, 'stand-in-worker.js') },
    read: (name: string) => readFileSync(join(stateDirectory, name), 'utf8'),
  };
}

export function callElsewhere(name: string, options: object, env = process.env) {
  const args = ['--import', 'tsx', join(import.meta.dirname, 'caller.ts'), name, JSON.stringify(options)];
  const call = promisify(execFile)(process.execPath, args, { env });
  const result = call.then(({ stdout }) => JSON.parse(stdout));
  return {
    result,
    async kill() {
      call.child.kill('SIGKILL');
      await result.catch(() => {});
    },
  };
}

export function until<T>(check: () => T) {
  return vi.waitUntil(check, { timeout: 60_000, interval: 10 });
}

export async function kill(pid: number) {
  process.kill(pid, 'SIGKILL');
  await until(() => identify(pid) === null);
}

export function writeScript(file: string, body: string) {
  writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}
