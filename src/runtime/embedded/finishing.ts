import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const freshForMs = 3000;

/** The file is empty, so that a full disk has room for it. Only its time counts. */
const markOf = (stateDirectory: string, pid: number): string => join(stateDirectory, 'locks', `finishing-${pid}`);

let hasMarked = false;

/** A worker that was asked to stop says, again and again, that it still has work in hand. */
export function markFinishing(stateDirectory: string): void {
  const mark = markOf(stateDirectory, process.pid);
  try {
    writeFileSync(mark, '');
    if (!hasMarked) process.once('exit', () => rmSync(mark, { force: true }));
    hasMarked = true;
  } catch {
    // Without the folder, no `holdpoint down` knows of this worker.
  }
}

export function isFinishing(stateDirectory: string, pid: number): boolean {
  const markedAt = statSync(markOf(stateDirectory, pid), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - markedAt < freshForMs;
}
