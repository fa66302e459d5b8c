import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ownCommand } from '../../../config/installation.js';
import { stopEngine } from '../../../runtime/embedded/index.js';

export interface ScratchProject {
  directory: string;
  configFile: string;
  remove(): Promise<void>;
}

// `read` succeeds only if we say that all is cleared away, and fails once our end of the pipe closes without a word.
const janitorScript = 'folder=$1; shift; read -r _ || { "$@"; rm -rf "$folder"; }';

/** A project in a temporary folder. The folder and its engine go when this process ends, even by `kill -9`. */
export function createScratchProject(): ScratchProject {
  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-demo-'));
  const configFile = join(directory, 'holdpoint.yaml');
  writeFileSync(configFile, 'connections: {}\n');
  const janitor = spawn('/bin/sh', ['-c', janitorScript, 'sh', directory, ...ownCommand(configFile), 'down'], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const janitorGone = once(janitor, 'exit').catch(() => {});
  janitor.stdin.on('error', () => {});
  return {
    directory,
    configFile,
    async remove() {
      try {
        await stopEngine(join(directory, '.holdpoint'));
        rmSync(directory, { recursive: true, force: true });
        janitor.stdin.write('\n');
      } finally {
        janitor.stdin.end();
        await janitorGone;
      }
    },
  };
}
