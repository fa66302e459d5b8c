import type { Write } from '../../domain/connector.js';
import { fieldOf, keyText, pick, type Row } from '../../domain/value.js';
import type { BatchStatements, Statement, Transaction } from './driver.js';
import { itemRefused } from './refused.js';
import type { Statements } from './statements.js';

/** Locks and writes rows inside a transaction, one by one or, where the database can, all at once. */
export class RowSteps {
  constructor(
    readonly transaction: Transaction,
    readonly statements: Statements,
  ) {}

  async lock(key: Row): Promise<Row | null> {
    const [row = null, another] = await this.transaction.select(this.statements.lock(key));
    if (another) throw severalRows(key);
    return row;
  }

  async lockAll(keys: Row[]): Promise<(Row | null)[]> {
    const rows: (Row | null)[] = keys.map(() => null);
    const ordered = inLockOrder(keys);
    const { batch, fields, column } = this.statements;
    const orderedKeys = ordered.map(({ key }) => key);
    const found =
      batch && keys.length > 1 ? await this.transaction.select(batch.select(fields, orderedKeys, true, column)) : [];
    // If a key has several rows, only asking for each tells which.
    for (const [place, { key, index }] of ordered.entries()) {
      rows[index] = found.length === keys.length ? ifFound(found[place], key) : await this.lock(key);
    }
    return rows;
  }

  async write({ key, values, readsWhole }: Write): Promise<Row> {
    if (Object.keys(values).length === 0) return {};
    const fields = readsWhole ? this.statements.fields : Object.keys(values);
    const newKey = keyAfter({ key, values });
    const [changed, [stored, another]] = await this.updateThen(this.statements.update(key, values), () =>
      this.transaction.select(this.statements.readBack(newKey, fields)),
    );
    if (changed > 1) throw severalRows(key);
    if (changed === 0) throw itemRefused('No row was changed: it is gone, or a trigger or policy dropped the write.');
    if (another) throw severalRows(newKey);
    if (!stored) throw itemRefused('The row cannot be read after the write: a trigger or policy moved or hid it.');
    return stored;
  }

  async writeAll(writes: readonly Write[]): Promise<Row[]> {
    const stored: Row[] = [];
    const { batch } = this.statements;
    for (const alike of withSameFields(writes)) {
      const [first, second] = alike;
      if (batch && first && second && Object.keys(first.values).length > 0)
        stored.push(...(await this.writeAlike(batch, alike, first)));
      else for (const write of alike) stored.push(await this.write(write));
    }
    return stored;
  }

  private async writeAlike(batch: BatchStatements, writes: Write[], first: Write): Promise<Row[]> {
    const fields = first.readsWhole ? this.statements.fields : Object.keys(first.values);
    const { column } = this.statements;
    const withKey = [...new Set([...fields, ...Object.keys(first.key)])];
    const [changed, stored] = await this.updateThen(batch.update(writes, column), () =>
      this.transaction.select(batch.select(withKey, writes.map(keyAfter), false, column)),
    );
    const isWhole =
      changed === writes.length && stored.length === changed && stored.every((row) => ifFound(row, first.key));
    if (!isWhole) throw itemRefused('A trigger or policy dropped the write of one of these rows, or moved it.');
    return stored.map((row) => pick(row, fields));
  }

  /** RETURNING would miss what AFTER triggers do to a row, so it is read again, in the same round trip where possible. */
  private async updateThen(update: Statement, readBack: () => Promise<Row[]>): Promise<[number, Row[]]> {
    const updating = this.transaction.update(update);
    if (!this.transaction.chain) return [await updating, await readBack()];
    const reading = pipelined(readBack());
    return [await updating, await reading];
  }
}

/** For a statement sent behind another: if that fails, so does this one, and the first error is the one that counts. */
export function pipelined<T>(answer: Promise<T>): Promise<T> {
  answer.catch(() => {});
  return answer;
}

function keyAfter({ key, values }: Write): Row {
  const fields = Object.keys(key);
  return fields.some((field) => Object.hasOwn(values, field)) ? pick({ ...key, ...values }, fields) : key;
}

/** A row that matched a key has no null in it. */
function ifFound(row: Row | undefined, key: Row): Row | null {
  return row && fieldOf(row, Object.keys(key)[0] ?? '') !== null ? row : null;
}

/** Two callers that lock the same rows in the same order cannot deadlock. */
function inLockOrder(keys: Row[]): { key: Row; index: number }[] {
  const placed = keys.map((key, index) => ({ key, index, text: JSON.stringify(key) }));
  return placed.sort((a, b) => (a.text < b.text ? -1 : 1));
}

/** Neighbours that set the same fields. */
function withSameFields(writes: readonly Write[]): Write[][] {
  const groups: Write[][] = [];
  let fieldsBefore: string | undefined;
  for (const write of writes) {
    const fields = Object.keys(write.values).join('\0');
    if (fields === fieldsBefore) groups.at(-1)?.push(write);
    else groups.push([write]);
    fieldsBefore = fields;
  }
  return groups;
}

function severalRows(key: Row): Error {
  return itemRefused(`Several rows have the key ${keyText(key, Object.keys(key))}.`);
}
