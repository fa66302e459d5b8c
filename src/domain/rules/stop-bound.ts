// The stop bound: once a message is stored, at most `stopBoundOf(run)` more records are written.
// Storing a message and passing the gate take the same lock, so only the writes that had passed already can follow it.

import { leftInTrial } from '../run/pace.js';
import type { Run } from '../run/run.js';
import { hasUnanswered } from '../run/run.js';

/** The gate that each item passes in the transaction that journals its intent. */
export function gateIsOpen(run: Run, fence: number): boolean {
  return run.state === 'running' && run.approved && run.fence === fence && !hasUnanswered(run) && !run.revising;
}

/** How many records may be written once a message is stored. */
export function stopBoundOf({ batch = 1, concurrency = 1 }: Run): number {
  return batch * concurrency;
}

/** How many batches may be past the gate at once. A trial takes one, since only an item's outcome tells whether it counts. */
export function concurrencyOf(run: Run): number {
  return run.oneAtATime || Number.isFinite(leftInTrial(run)) ? 1 : (run.concurrency ?? 1);
}

/** How many calls may be past the gate at once. In a trial, the gate itself counts them. */
export function callsAtOnceOf({ concurrency = 1 }: Run): number {
  return concurrency;
}

/** How many rows may pass the gate in one commit. */
export function batchSizeOf(run: Run): number {
  return Math.max(1, Math.min(run.batch ?? 1, leftInTrial(run)));
}
