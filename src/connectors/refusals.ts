import type { Refusal } from '../domain/connector.js';
import { HoldpointError, messageOf } from '../domain/errors.js';

/** The wait after a rate limit that names none. */
export const defaultRetryAfterMs = 5000;

/** For a fault of the network or of TLS that struck before any of the content had left. */
export function unreachable(identity: string, error: unknown): Refusal {
  // Where a host has several addresses, Node's own message is empty.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const isMisconfigured = /certificate|wrong version number/i.test(cause);
  return { scope: 'connection', temporary: !isMisconfigured, cause: `${identity} cannot be reached: ${cause}` };
}

/** A refusal as a read or a check throws it. */
export function errorOf({ temporary, cause }: Refusal): HoldpointError {
  return new HoldpointError(temporary ? 'unreachable' : 'bad_input', cause);
}

export function timeoutError(timeoutMs: number): Error {
  return new Error(`timed out after ${timeoutMs / 1000} s`);
}
