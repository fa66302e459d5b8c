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
