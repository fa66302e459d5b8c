import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { inject } from 'vitest';

export interface ChildWorker {
  pid: number;
  /** `kill -9`. Resolves once the process is gone. */
  kill(): Promise<void>;
  /** Lets it finish what it has in hand. Resolves once the process is gone. */
  stop(): Promise<void>;
  freeze(): void;
  thaw(): void;
}

/** A worker in a process of its own, run from the sources. */
export function forkWorker(config: string) {
  const main = join(inject('childScripts'), 'project-worker-main.js');
  const child = fork(main, [config], { execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
  let log = '';
  child.stderr?.on('data', (chunk) => {
    log = `${log.slice(-4000)}${chunk}`;
  });
  const exited = once(child, 'exit');
  const worker: ChildWorker = {
    pid: child.pid ?? Number.NaN,
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
    async stop() {
      child.send('stop');
      await exited;
    },
    freeze: () => void child.kill('SIGSTOP'),
    thaw: () => void child.kill('SIGCONT'),
  };
  const failed = exited.then(() => Promise.reject(new Error(`The worker ended while starting:\n${log}`)));
  return { worker, ready: Promise.race([once(child, 'message'), failed]) };
}
