import { setImmediate } from 'node:timers/promises';
import type { Random } from './random.js';

export const tickMs = 10;

/** Where one of a task's lanes waits. */
interface Stop {
  at: string;
  ready(): boolean;
  resume(): void;
}

/** What lives, dies and freezes as one: an attempt at an activity, a workflow, a person. */
export class Task {
  /** Only workers crash, freeze and get errors. */
  readonly kind: 'worker' | 'other';
  readonly name: string;
  readonly runId: string;
  /** The call that it is about to make, and the one before. */
  at = 'start';
  after = 'start';
  /** Names for its next ledger transactions, where one matters as much as a call to the target. */
  transactions: string[] = [];
  usualTransaction = 'ledger';
  ended = false;
  frozenUntil = 0;
  /** What servers hold for it, and end when its connections close or time out. */
  readonly held: { rollback(): unknown }[] = [];
  readonly parked: Stop[] = [];

  constructor(kind: Task['kind'], name: string, runId: string) {
    this.kind = kind;
    this.name = name;
    this.runId = runId;
  }

  /** Whether it is just before or after a call that acts on the target. */
  get isAtTarget(): boolean {
    const elsewhere = ['start', 'read', 'ledger'];
    return this.kind === 'worker' && !(elsewhere.includes(this.at) && elsewhere.includes(this.after));
  }
}

const isReady = (stop: Stop): boolean => stop.ready();

/** Runs one lane of one task at a time, from one point to its next, on a clock of its own. */
export class Scheduler {
  now = 0;
  current = new Task('other', 'set-up', '');
  private all: Task[] = [];
  private readonly random: Random;
  private readonly onError: (error: unknown) => void;

  constructor(random: Random, onError: (error: unknown) => void) {
    this.random = random;
    this.onError = onError;
  }

  get tasks(): Task[] {
    this.all = this.all.filter((task) => !task.ended);
    return this.all;
  }

  spawn(kind: Task['kind'], name: string, runId: string, work: () => Promise<unknown>): Task {
    const task = new Task(kind, name, runId);
    const resume = (): void => {
      work()
        .catch(this.onError)
        .finally(() => {
          task.ended = true;
        });
    };
    task.parked.push({ at: task.at, ready: () => true, resume });
    this.all.push(task);
    return task;
  }

  /** Anything may happen here. A task that is ended meanwhile never returns, so its `finally` blocks do not run. */
  point(name: string): Promise<void> {
    this.current.after = this.current.at;
    this.current.at = name;
    return this.until(() => true);
  }

  until(ready: () => boolean): Promise<void> {
    return new Promise((resume) => {
      this.current.parked.push({ at: this.current.at, ready, resume });
    });
  }

  sleep(ms: number, interrupted = (): boolean => false): Promise<void> {
    const end = this.now + ms;
    return this.until(() => this.now >= end || interrupted());
  }

  /** Lets a random task that can go on do so, and returns it. */
  async tick(): Promise<Task | null> {
    this.now += tickMs;
    const ready = this.tasks.filter((task) => task.frozenUntil <= this.now && task.parked.some(isReady));
    if (ready.length === 0) return null;
    const task = this.random.pick(ready);
    const stop = this.random.pick(task.parked.filter(isReady));
    task.parked.splice(task.parked.indexOf(stop), 1);
    task.at = stop.at;
    this.current = task;
    stop.resume();
    // The ledger and the fakes need no I/O, so the task is at its next point once the microtasks have run.
    await setImmediate();
    if (!task.ended && task.parked.length === 0)
      throw new Error(`${task.name} waits for something outside the simulation.`);
    return task;
  }
}
