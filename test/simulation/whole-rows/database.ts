import { isDeepStrictEqual as same } from 'node:util';
import type { LockFor, Reference, Refusal } from '../../../src/domain/connector.js';
import { isNoRow, noRow, type Row } from '../../../src/domain/value.js';

/** Every table has a `parent`, and this says what it refers to. */
export type ForeignKeys = Record<string, { to: string; onDelete: Reference['onDelete'] }>;

/** What a commit did to one row. Null is no row. */
export interface Change {
  table: string;
  id: number;
  before: Row | null;
  after: Row | null;
}

/** The statement had no effect. If it is `busy`, it would have to wait for another transaction. */
export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    super(refusal.cause);
    this.refusal = refusal;
  }
}

export const busy = new Refused({ scope: 'connection', temporary: true, cause: 'a row is locked' });
const lost = new Refused({ scope: 'connection', temporary: true, cause: 'the connection was lost' });
const broken = (cause: string, isTaken?: true) => new Refused({ scope: 'item', temporary: false, cause, isTaken });

export const uniqueFields = ['id', 'code'];
export const nameOf = ({ table, id }: Pick<Change, 'table' | 'id'>): string => `${table} ${id}`;
const hasKey = (row: Row, key: Row): boolean =>
  Object.entries(key).every(([field, value]) => value !== null && row[field] === value);

/** Tables with unique and foreign keys. Their locks are those of PostgreSQL, but no call waits. */
export class Tables {
  readonly open = new Set<Transaction>();
  readonly committed = new Map<string, Map<number, Row>>();
  readonly foreignKeys: ForeignKeys;
  readonly emptyRow: Row;
  /** As SQLite, it gives a new row the highest key plus one. */
  private readonly reusesKeys: boolean;
  private sequence = 100;

  constructor(foreignKeys: ForeignKeys, fields: string[], reusesKeys: boolean) {
    this.foreignKeys = foreignKeys;
    this.emptyRow = Object.fromEntries(fields.map((field) => [field, null]));
    this.reusesKeys = reusesKeys;
    for (const table of Object.keys(foreignKeys)) this.committed.set(table, new Map());
  }

  rows(table: string): Row[] {
    return [...(this.committed.get(table)?.values() ?? [])].sort((a, b) => Number(a.id) - Number(b.id));
  }

  row({ table, id }: Pick<Change, 'table' | 'id'>): Row | null {
    return this.committed.get(table)?.get(id) ?? null;
  }

  referrersOf(table: string): [string, ForeignKeys[string]][] {
    return Object.entries(this.foreignKeys).filter(([, { to }]) => to === table);
  }

  newKey(table: string): number {
    if (!this.reusesKeys) return ++this.sequence;
    const uncommitted = [...this.open].flatMap(({ changes }) => [...changes.values()]);
    const rows = [...this.rows(table), ...uncommitted.filter((change) => change.table === table)];
    return 1 + Math.max(0, ...rows.map(({ id }) => Number(id)));
  }
}

/** `refer` only keeps a row from being deleted. */
type Lock = 'refer' | 'fields' | 'delete';
const clashes: Record<Lock, Lock[]> = {
  refer: ['delete'],
  fields: ['fields', 'delete'],
  delete: ['refer', 'fields', 'delete'],
};

export class Transaction {
  changes = new Map<string, Change>();
  private readonly tables: Tables;
  private readonly locks = new Set<string>();
  private readonly insertsInto = new Set<string>();

  constructor(tables: Tables) {
    this.tables = tables;
    tables.open.add(this);
  }

  private get others(): Transaction[] {
    return [...this.tables.open].filter((other) => other !== this);
  }

  /** Does all of the work, or none. */
  statement<T>(work: () => T): T {
    if (!this.tables.open.has(this)) throw lost;
    const before = new Map(this.changes);
    try {
      return work();
    } catch (error) {
      this.changes = before;
      throw error;
    }
  }

  /** Another's uncommitted row is not seen, and so is waited for only by a lock for `insert`. */
  find(table: string, key: Row, lockFor?: LockFor): Row[] {
    if (lockFor === 'insert' && this.others.some(({ insertsInto }) => insertsInto.has(table))) throw busy;
    const own = [...this.changes.values()].filter((change) => change.table === table);
    const rows = [
      ...this.tables.rows(table).filter(({ id }) => !own.some((change) => change.id === id)),
      ...own.flatMap(({ after }) => after ?? []),
    ].filter((row) => !isNoRow(key) && hasKey(row, key));
    if (lockFor) for (const row of rows) this.lock(table, row, lockFor === 'delete' ? 'delete' : 'fields');
    return rows;
  }

  insert(table: string, values: Row): Row {
    this.insertsInto.add(table);
    const row = { ...this.tables.emptyRow, ...values, id: values.id ?? this.tables.newKey(table) };
    for (const key of uniqueFields.map((field) => ({ [field]: (row as Row)[field] ?? null }))) {
      const touches = (change: Change): boolean =>
        change.table === table && [change.before, change.after].some((image) => image && hasKey(image, key));
      if (this.others.some(({ changes }) => [...changes.values()].some(touches))) throw busy;
      if (this.find(table, key).length > 0) throw broken(`${table} has that key`, true);
    }
    return this.put(table, row);
  }

  /** `noRow` deletes the row, and the foreign keys then act by themselves. */
  write(table: string, key: Row, values: Row): Row {
    const [row] = this.find(table, key, isNoRow(values) ? 'delete' : 'fields');
    if (!row) throw broken('no row was changed');
    if (!isNoRow(values)) return this.put(table, { ...row, ...values });
    this.note(table, Number(row.id), null);
    for (const [child, { onDelete }] of this.tables.referrersOf(table)) {
      const next = (): Row | undefined => this.find(child, { parent: row.id ?? null })[0];
      for (let referrer = next(); referrer; referrer = next()) {
        if (onDelete === 'refuse') throw broken(`a row of ${child} refers to it`);
        this.write(child, { id: referrer.id ?? null }, onDelete === 'set' ? { parent: null } : noRow);
      }
    }
    return noRow;
  }

  commit(): Change[] {
    const changes = this.statement(() => [...this.changes.values()]);
    for (const { table, id, after } of changes) {
      if (after) this.tables.committed.get(table)?.set(id, after);
      else this.tables.committed.get(table)?.delete(id);
    }
    this.rollback();
    return changes.filter(({ before, after }) => !same(before, after));
  }

  rollback(): void {
    this.tables.open.delete(this);
  }

  private put(table: string, row: Row): Row {
    this.note(table, Number(row.id), row);
    if (row.parent === null) return row;
    const to = this.tables.foreignKeys[table]?.to ?? '';
    const [parent] = this.find(to, { id: row.parent ?? null });
    if (!parent) throw broken(`its parent is not in ${to}`);
    this.lock(to, parent, 'refer');
    return row;
  }

  private note(table: string, id: number, after: Row | null): void {
    this.changes.set(nameOf({ table, id }), { table, id, before: this.tables.row({ table, id }), after });
  }

  private lock(table: string, { id }: Row, lock: Lock): void {
    const name = nameOf({ table, id: Number(id) });
    if (this.others.some(({ locks }) => clashes[lock].some((other) => locks.has(`${other} ${name}`)))) throw busy;
    this.locks.add(`${lock} ${name}`);
  }
}
