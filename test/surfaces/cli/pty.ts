import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { onTestFinished } from 'vitest';
import { quoted } from '../../../src/surfaces/cli/render.js';
import { builtCli, environmentOf, type Place } from './cli.js';

export const ctrlC = '\x03';
export const menuPrompt = 'Ctrl-C leaves it for later.';

/** Runs the CLI on a pseudo-terminal, which util-linux's `script` provides. */
export function onTerminal(place: Place, ...args: string[]) {
  const command = `stty cols 200 rows 60; exec ${[process.execPath, builtCli, ...args].map(quoted).join(' ')}`;
  const child = spawn('script', ['--quiet', '--return', '--flush', '--command', command, '/dev/null'], {
    cwd: place.directory,
    env: { ...environmentOf(place), TERM: 'xterm', SHELL: '/bin/sh' },
  });
  let raw = '';
  let seen = 0;
  let ended = false;
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    raw += chunk;
  });
  const exitCode = once(child, 'close').then(([code]) => {
    ended = true;
    return code;
  });
  const close = async (): Promise<void> => {
    child.kill('SIGKILL');
    await exitCode;
  };
  onTestFinished(close);

  return {
    exitCode,
    /** As closing the window does. */
    close,
    type: (keys: string) => void child.stdin.write(keys),
    /** Waits for this text, and returns all that was printed between the text last waited for and it. */
    async sees(wanted: string): Promise<string> {
      for (const deadline = Date.now() + 75_000; ; await sleep(10)) {
        const fresh = stripVTControlCharacters(raw).slice(seen);
        const end = fresh.indexOf(wanted) + wanted.length;
        if (fresh.includes(wanted)) {
          seen += end;
          return fresh.slice(0, end);
        }
        if (ended || Date.now() > deadline) throw new Error(`The terminal never showed "${wanted}", only:\n${fresh}`);
      }
    },
  };
}
