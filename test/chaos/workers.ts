import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { Point } from './schedule.js';

export interface Stop {
  point: Point;
  round: string;
  recipient?: string;
}

type Word =
  ({ type: 'point'; number: number } & Stop) | { type: 'quiet'; number: number } | { type: 'ready' | 'sabotaged' };

export interface Listener {
  /** The worker stands at the point until this resolves. */
  onStop(worker: WorkerProcess, stop: Stop): Promise<void>;
  onSabotage(): void;
  onCrash(worker: WorkerProcess): void;
}

const main = fileURLToPath(new URL('./worker.js', import.meta.url));

export class WorkerProcess {
  state: 'starting' | 'awake' | 'frozen' | 'killed' = 'starting';
  log = '';
  readonly exited: Promise<unknown>;
  private hasWorked = false;
  private readonly child: ChildProcess;
  private readonly questions: (() => void)[] = [];

  constructor(args: string[], listener: Listener) {
    // In a group of its own, so that Ctrl-C reaches only the parent.
    this.child = fork(main, args, { execArgv: [], detached: true, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
    this.exited = once(this.child, 'exit');
    this.child.stderr?.on('data', (chunk) => {
      this.log = `${this.log.slice(-4000)}${chunk}`;
    });
    this.child.on('message', async (word: Word) => {
      if (word.type === 'ready') this.state = this.state === 'starting' ? 'awake' : this.state;
      else if (word.type === 'quiet') this.questions[word.number]?.();
      else if (word.type === 'point') {
        this.hasWorked = true;
        await listener.onStop(this, word);
        this.tell({ type: 'go', number: word.number });
      } else listener.onSabotage();
    });
  }

  async kill(): Promise<void> {
    this.state = 'killed';
    this.child.kill('SIGKILL');
    await this.exited;
  }

  freeze(): void {
    this.state = 'frozen';
    this.child.kill('SIGSTOP');
  }

  thaw(): void {
    if (this.state !== 'frozen') return;
    this.state = 'awake';
    this.child.kill('SIGCONT');
  }

  /** Resolves once the activities that it now has of this round are over. A frozen worker answers when it thaws. */
  async quiet(round: string): Promise<void> {
    if (!this.hasWorked) return;
    const answered = new Promise<void>((resolve) => {
      this.tell({ type: 'quiet', number: this.questions.push(resolve) - 1, round });
    });
    await Promise.race([answered, this.exited]);
  }

  private tell(word: object): void {
    // It may be dead by now.
    this.child.send(word, () => {});
  }
}

/** Replaces each worker that ends, as a process supervisor would. */
export class Workers {
  private readonly all = new Set<WorkerProcess>();
  private isOver = false;

  start(count: number, args: string[], listener: Listener): void {
    for (let started = 0; started < count && !this.isOver; started++) {
      const worker = new WorkerProcess(args, listener);
      this.all.add(worker);
      worker.exited.then(() => {
        this.all.delete(worker);
        if (worker.state !== 'killed') listener.onCrash(worker);
        this.start(1, args, listener);
      });
    }
  }

  get awake(): WorkerProcess[] {
    return [...this.all].filter(({ state }) => state === 'awake');
  }

  async quiet(round: string): Promise<void> {
    await Promise.all([...this.all].map((worker) => worker.quiet(round)));
  }

  async stop(): Promise<void> {
    this.isOver = true;
    await Promise.all([...this.all].map((worker) => worker.kill()));
  }
}
