import { HoldpointError } from '../../domain/errors.js';
import { connectionRefused, itemRefused, keyTaken, Refused, refusedForNow } from '../sql/refused.js';
import { isBusy } from './lock.js';

const itemCodes = /^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/;
/** SQLite gives these faults of one row's data the same code as a missing table. */
const itemMessages = /^(malformed JSON|bad JSON path|JSON cannot|integer overflow|too many levels of trigger)/;
const transientCodes = /^SQLITE_(LOCKED|PROTOCOL|SCHEMA|NOMEM|INTERRUPT)/;

export function locked(path: string): Refused {
  return refusedForNow(`The database ${path} is locked by another transaction.`);
}

/** Turns a failure of SQLite or the file system into a refusal, and leaves any other error as it is. */
export function toRefused(error: unknown, path: string): unknown {
  if (error instanceof HoldpointError || !(error instanceof Error) || !('code' in error)) return error;
  const code = String(error.code);
  if (isBusy(error)) return locked(path);
  if (/^SQLITE_CONSTRAINT_(UNIQUE|PRIMARYKEY)/.test(code)) return keyTaken(error.message);
  if (itemCodes.test(code) || itemMessages.test(error.message)) return itemRefused(error.message);
  const cause = `${path}: ${error.message}`;
  return transientCodes.test(code) ? refusedForNow(cause) : connectionRefused(cause);
}

/** After any other failure of COMMIT, such as an I/O error, the transaction may yet be in the file. */
export function provesNoCommit(error: unknown): boolean {
  if (error instanceof Refused) return true;
  return error instanceof Error && 'code' in error && /^SQLITE_(BUSY|CONSTRAINT|FULL|READONLY)/.test(`${error.code}`);
}
