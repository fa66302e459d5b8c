// Reads and writes in an open transaction, on any table of its connection.
import type { Answer, LockedRows, Refusal, Table, Write } from '../../domain/connector.js';
import type { Row } from '../../domain/value.js';

/** Ends the work in a transaction, which must then be rolled back. */
export class WriteRefused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.cause);
  }
}

/** Writes to the table of the locked rows, or to another. Returns what each row then holds. */
export async function send(locked: LockedRows, writes: readonly Write[], table?: Table): Promise<Row[]> {
  const written = await (table?.wholeRows?.writeWithin(locked, writes) ?? locked.writeAll?.(writes));
  if (written) return accepted(written);
  const stored: Row[] = [];
  for (const { key, values, readsWhole } of writes) stored.push(accepted(await locked.write(key, values, readsWhole)));
  return stored;
}

export async function lockRow(locked: LockedRows, table: Table, key: Row): Promise<Row | null> {
  return (await table.find(Object.keys(key), [key], locked, { locks: true }))[0]?.[0] ?? null;
}

function accepted<T>(answer: Answer<T>): T {
  if (!answer.ok) throw new WriteRefused(answer.refusal);
  return answer.value;
}
