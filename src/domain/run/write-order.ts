// An undo goes in the reverse order of the writes, so that it passes only through states that the target has accepted.
import { limits } from '../limits.js';
import type { Item, Move } from './item.js';
import type { Run } from './run.js';

/** Gives the intents of one commit their place among the run's writes. */
export function numbered({ writes }: Run, steps: readonly Move[]): Move[] {
  const batch = steps.length > 1 ? writes + 1 : undefined;
  let order = writes;
  return steps.map((step) => {
    const { intent } = step.to;
    return intent ? { ...step, to: { ...step.to, intent: { ...intent, written: { order: ++order, batch } } } } : step;
  });
}

/**
 * Sorts one revision's work: undos, last written first; then the rest by position; then those that have waited. These
 * go last first, since a row mostly refers to an older one.
 */
export function turnOf({ wanted, written, position, waits }: Item): number {
  if (!wanted) return -(written?.order ?? position);
  return waits ? waits * (limits.itemsPerRun + 1) - position : 0;
}

/** How many of the queue's first items to take. Rows that were committed together may only be valid together. */
export function batchLength(queue: readonly Item[], most: number): number {
  const next = queue[most];
  const batch = next?.wanted === false ? next.written?.batch : undefined;
  const start = batch === undefined ? -1 : queue.findIndex(({ written }) => written?.batch === batch);
  return start > 0 ? start : most;
}
