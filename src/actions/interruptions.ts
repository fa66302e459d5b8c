import type { Refusal } from '../domain/connector.js';
import { longestRateLimitMs } from '../domain/effect/table.js';
import type { Ledger } from '../ledger/ledger.js';
import { Superseded } from './attempt.js';

/** A refusal that holds up the whole run. Temporal tries a temporary one again; then the run is blocked. */
export class Refused extends Error {
  readonly temporary: boolean;
  readonly isDeadlock: boolean;

  constructor(place: string, refusal: Refusal) {
    super(`${place}: ${refusal.cause}`);
    this.temporary = refusal.temporary;
    this.isDeadlock = refusal.isDeadlock ?? false;
  }
}

/** Ends an attempt that must wait for the target. It is no failure: the workflow's timer starts the next. */
export class Postponed extends Error {
  constructor(readonly waitMs: number) {
    super('The target must be left alone for now.');
  }
}

/** Does a step's work, and takes the two ends that are no failure in its stride. */
export async function unlessCutShort(ledger: Ledger, runId: string, work: Promise<void>): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (error instanceof Superseded) return;
    if (!(error instanceof Postponed)) throw error;
    await ledger.change(runId, (tx) => {
      tx.run = { ...tx.run, waitUntil: tx.now + error.waitMs };
    });
  }
}

/** A rate limit only slows the run, unless it is so long that a person should hear of it. */
export function heldUp(place: string, refusal: Refusal): Error {
  const { retryAfterMs } = refusal;
  if (retryAfterMs === undefined) return new Refused(place, refusal);
  if (retryAfterMs <= longestRateLimitMs) return new Postponed(retryAfterMs);
  return new Refused(place, { ...refusal, temporary: false, cause: `it asks to wait over an hour. ${refusal.cause}` });
}

/** Fails an attempt so that its class's retry policy makes the next. It names no item, since it enters history. */
export class NoAnswer extends Error {
  constructor() {
    super('The call got no answer.');
  }
}
