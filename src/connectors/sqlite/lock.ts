import { setTimeout as sleep } from 'node:timers/promises';

const longestStepMs = 20;

export function isBusy(error: unknown): boolean {
  return error instanceof Error && 'code' in error && String(error.code).startsWith('SQLITE_BUSY');
}

/**
 * Repeats `attempt` while SQLite is busy, and rethrows the busy error at the time-out. Open the file with a busy
 * time-out of 0: SQLite's own waiting blocks the event loop, and with it any holder of the lock in this process.
 */
export async function whenUnlocked<T>(attempt: () => T, timeoutMs: number): Promise<T> {
  const start = performance.now();
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      const waitedMs = performance.now() - start;
      if (!isBusy(error) || waitedMs >= timeoutMs) throw error;
      // A busy writer leaves only short gaps, so the steps stay short and uneven.
      await sleep(Math.min(1 + Math.random() * (1 + waitedMs / 100), longestStepMs));
    }
  }
}

/** A first-come, first-served mutex. */
export class Turns {
  private readonly waiting = new Set<() => void>();
  private taken = false;

  get isTaken(): boolean {
    return this.taken;
  }

  /** Resolves with the function that ends the turn. Calling that twice is harmless. */
  take(): Promise<() => void> {
    return new Promise((resolve) => {
      this.enqueue(() => resolve(this.ender()));
    });
  }

  /** As `take`, but leaves the queue and resolves with null at the time-out. */
  takeWithin(timeoutMs: number): Promise<(() => void) | null> {
    if (!this.taken) return this.take();
    return new Promise((resolve) => {
      const begin = (): void => {
        clearTimeout(timer);
        resolve(this.ender());
      };
      const timer = setTimeout(() => {
        this.waiting.delete(begin);
        resolve(null);
      }, timeoutMs);
      this.enqueue(begin);
    });
  }

  private enqueue(begin: () => void): void {
    if (this.taken) {
      this.waiting.add(begin);
      return;
    }
    this.taken = true;
    begin();
  }

  private ender(): () => void {
    let ended = false;
    return () => {
      if (ended) return;
      ended = true;
      const [next] = this.waiting;
      this.taken = next !== undefined;
      if (!next) return;
      this.waiting.delete(next);
      next();
    };
  }
}
