import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { HoldpointError } from '../../domain/errors.js';

// Node has no file locks, but SQLite takes the kernel's. Those end with their process, so none is ever stale.

function tryLock(file: string, waitMs: number): Database.Database | null {
  const lock = new Database(file, { timeout: waitMs });
  try {
    // A journal on the disk would need room, and `holdpoint down` must work on a full one.
    lock.pragma('journal_mode = memory');
    lock.exec('begin immediate');
    return lock;
  } catch (error) {
    lock.close();
    if (error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY') return null;
    throw error;
  }
}

function stillHeld(file: string): HoldpointError {
  return new HoldpointError(
    'unreachable',
    `Another holdpoint command holds ${file} and does not finish. If it is suspended, resume or end it, then try again.`,
  );
}

/** Runs `work` while no other caller, in any process, holds the lock on `file`. */
export async function withLock<T>(file: string, work: () => Promise<T>, patienceMs = 180_000): Promise<T> {
  const deadline = Date.now() + patienceMs;
  let lock = tryLock(file, 0);
  while (!lock) {
    if (Date.now() > deadline) throw stillHeld(file);
    await sleep(25);
    lock = tryLock(file, 0);
  }
  try {
    return await work();
  } finally {
    lock.close();
  }
}

/** The same for work that takes a moment only. Waiting blocks the thread. */
export function withBriefLock(file: string, work: () => void): void {
  const lock = tryLock(file, 10_000);
  if (!lock) throw stillHeld(file);
  try {
    work();
  } finally {
    lock.close();
  }
}
