import { messageOf } from '../../domain/errors.js';
import { connectionRefused, itemRefused, keyTaken, Refused, refusedForNow } from '../sql/refused.js';

interface ServerError extends Error {
  errno: number;
  sqlState: string;
}

const deadlock = 1213;
const duplicateKeys = [1062, 1586];
/** A changed row or table, too many connections, a shutdown, a time-out, a killed statement or connection. */
const transientErrors = [1020, 1040, 1047, 1053, 1203, 1205, 1226, 1317, 1412, 1615, 1927, 1969, 3024, 3572, 4031];
/** SQLSTATEs: cut data, bad data, constraints, and what a trigger signals or fails to find. */
const itemStates = /^(0[12]|2[0-3]|45)/;
/** With the general SQLSTATE: a row too large, bad text, a missing default, a signal, no partition, a check, a wrong SRID. */
const itemErrors = [1118, 1300, 1364, 1366, 1442, 1526, 1643, 1644, 3643, 3819, 3854];
/** What the library itself says of a login or of TLS that cannot work as configured. */
const setupMessages = /certificate|secure connection|authentication|ENOENT.*open|PEM/i;

/** True if the server answered. Otherwise the state of the connection is unknown. */
export function isServerError(error: unknown): error is ServerError {
  return error instanceof Error && 'sqlState' in error && 'errno' in error && error.sqlState !== undefined;
}

/** Takes only the message: the error itself carries the statement. */
export function toRefused(error: unknown): Refused {
  if (error instanceof Refused) return error;
  if (!isServerError(error)) {
    const message = error instanceof AggregateError ? error.errors.map(messageOf).join('; ') : messageOf(error);
    if (/RSA public key/.test(message))
      return connectionRefused('MySQL takes this password only over TLS or a socket.');
    const cause = `Cannot reach MySQL: ${message}`;
    return setupMessages.test(message) ? connectionRefused(cause) : refusedForNow(cause);
  }
  const { errno, sqlState, message } = error;
  const cause = `MySQL: ${message}`;
  if (duplicateKeys.includes(errno)) return keyTaken(message);
  if (itemStates.test(sqlState) || itemErrors.includes(errno)) return itemRefused(message);
  if (errno === deadlock) return new Refused({ ...refusedForNow(cause).refusal, isDeadlock: true });
  return transientErrors.includes(errno) ? refusedForNow(cause) : connectionRefused(cause);
}

export function isTimeout(error: unknown): boolean {
  return isServerError(error) && [1969, 3024].includes(error.errno);
}

/** A cluster's conflict, and a server that has turned read-only. Any other error can also come after the commit. */
export function provesNoCommit(error: unknown): boolean {
  return isServerError(error) && [deadlock, 1290, 3101].includes(error.errno);
}
