import type { Answer, Refusal } from '../../domain/connector.js';
import { errorOf } from '../refusals.js';

/** Carries a refusal from a driver up to the connector's edge, where it becomes a value or a `HoldpointError`. */
export class Refused extends Error {
  override readonly name: string = 'Refused';

  constructor(readonly refusal: Refusal) {
    super(refusal.cause);
  }
}

export function itemRefused(cause: string): Refused {
  return new Refused({ scope: 'item', temporary: false, cause });
}

export function keyTaken(cause: string): Refused {
  return new Refused({ ...itemRefused(cause).refusal, isTaken: true });
}

/** A fault of the connection that stays until someone repairs it. */
export function connectionRefused(cause: string): Refused {
  return new Refused({ scope: 'connection', temporary: false, cause });
}

/** A fault of the connection that may pass by itself. */
export function refusedForNow(cause: string): Refused {
  return new Refused({ scope: 'connection', temporary: true, cause });
}

export function databaseClosed(): Refused {
  return refusedForNow('The connection to the database has been closed.');
}

/** How a `Store` reports a refusal. */
export async function answer<T>(work: () => Promise<T>): Promise<Answer<T>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (error instanceof Refused) return { ok: false, refusal: error.refusal };
    throw error;
  }
}

/** How a `Source` reports a refusal. */
export async function reading<T>(work: () => Promise<T>): Promise<T> {
  const result = await answer(work);
  if (result.ok) return result.value;
  throw errorOf(result.refusal);
}
