import { Mutex, withTimeout } from 'async-mutex';
import { chooseTable } from '../../src/connectors/sql/table-name.js';
import type { Column } from '../../src/domain/column.js';
import { type Condition, matches } from '../../src/domain/condition/index.js';
import { compareValues } from '../../src/domain/condition/order.js';
import type { Answer, Database, LockedRows, Refusal, Table, TableShape } from '../../src/domain/connector.js';
import { badInput } from '../../src/domain/errors.js';
import { fieldOf, holds, pick, type Row } from '../../src/domain/value.js';

/** A row's identity, whatever its fields come to hold. */
interface Slot {
  row: Row;
  lock: Mutex;
}

interface Stored {
  shape: TableShape;
  slots: Set<Slot>;
}

export type FakeCall = 'lock' | 'write' | 'commit';

const refuse = (refusal: Refusal) => ({ ok: false, refusal }) as const;
const refuseItem = (cause: string) => refuse({ scope: 'item', temporary: false, cause });
const refuseForNow = (cause: string) => refuse({ scope: 'connection', temporary: true, cause });
const hasNull = (key: Row) => Object.values(key).includes(null);
const withKey = ({ slots }: Stored, key: Row) => [...slots].filter(({ row }) => !hasNull(key) && holds(row, key));

function compareBy(fields: string[], a: Row, b: Row) {
  return fields.map((field) => compareValues(fieldOf(a, field), fieldOf(b, field))).find(Boolean) ?? 0;
}

/** An in-memory database with row locks and uncommitted writes. With `lockTimeoutMs: 0` it uses no timers. */
export class FakeDatabase implements Database {
  /** Every committed write, in order. */
  readonly writes: { table: string; key: Row; values: Row }[] = [];
  /** Runs before each call of a store, which it may delay, refuse or fail. */
  intercept: (call: FakeCall) => Promise<Refusal | undefined> | Refusal | undefined = () => undefined;
  private readonly tables = new Map<string, Stored>();
  private readonly transactions = new Set<() => void>();
  private readonly lockTimeoutMs: number;

  constructor({ lockTimeoutMs = 2000 } = {}) {
    this.lockTimeoutMs = lockTimeoutMs;
  }

  createTable(name: string, columns: Column[], primaryKey: string[], rows: Row[] = []) {
    this.tables.set(name, { shape: { name, columns, primaryKey, writable: true }, slots: new Set() });
    for (const row of rows) this.insert(name, row);
  }

  /** The committed rows. */
  rows(name: string): Row[] {
    return [...this.stored(name).slots].map(({ row }) => ({ ...row }));
  }

  insert(name: string, row: Row) {
    const { shape, slots } = this.stored(name);
    const fields = shape.columns.map((column) => column.name);
    slots.add({ row: pick(row, fields), lock: new Mutex() });
  }

  /** Changes rows as someone else would, so it waits for their locks. Null deletes them. */
  async edit(name: string, key: Row, values: Row | null) {
    const stored = this.stored(name);
    for (const slot of withKey(stored, key)) {
      const unlock = await slot.lock.acquire();
      if (values) slot.row = { ...slot.row, ...values };
      else stored.slots.delete(slot);
      unlock();
    }
  }

  /** Rolls back every open transaction, as a server does when its clients die. */
  dropConnections() {
    for (const end of this.transactions) end();
  }

  async table(name: string): Promise<Table> {
    const stored = this.stored(name);
    const select = (fields: string[], where: Condition | null) => {
      const unknown = fields.find((field) => !stored.shape.columns.some((column) => column.name === field));
      if (unknown !== undefined) throw badInput(`The table ${name} has no column "${unknown}".`);
      return this.rows(name).filter((row) => !where || matches(where, row));
    };
    return {
      shape: stored.shape,
      scan: async ({ where, key, after, limit }) =>
        select(key, where)
          .filter((row) => !after || compareBy(key, row, after) > 0)
          .sort((a, b) => compareBy(key, a, b))
          .slice(0, limit),
      find: async (fields, values) => {
        const textOf = (row: Row) => JSON.stringify(pick(row, fields));
        const found = new Map<string, Row[]>(values.map((row) => [textOf(row), []]));
        for (const row of select(fields, null)) found.get(textOf(row))?.push(row);
        return values.map((row) => (hasNull(pick(row, fields)) ? [] : (found.get(textOf(row)) ?? [])));
      },
      findBadKey: async (fields, where) => {
        const keys = select(fields, where).map((row) => pick(row, fields));
        const key = keys.find(hasNull) ?? keys.find((candidate) => withKey(stored, candidate).length > 1);
        return key ? { key, problem: hasNull(key) ? 'null' : 'shared' } : null;
      },
      lock: (keys) => this.lock(stored, keys),
    };
  }

  async tableNames() {
    return [...this.tables.keys()].sort();
  }

  async close() {
    this.dropConnections();
  }

  private stored(name: string): Stored {
    const named = [...this.tables].map(([spelling, stored]) => ({ spellings: [spelling] as [string], stored }));
    return chooseTable(name, named).stored;
  }

  private async lock(stored: Stored, keys: Row[]): Promise<Answer<LockedRows>> {
    const refusal = await this.intercept('lock');
    if (refusal) return refuse(refusal);
    if (keys.some((key) => withKey(stored, key).length > 1)) return refuseItem('Several rows have the key.');
    const unlocks: (() => void)[] = [];
    const end = () => {
      this.transactions.delete(end);
      for (const unlock of unlocks) unlock();
    };
    const wanted = new Set(keys.flatMap((key) => withKey(stored, key)));
    for (const slot of [...stored.slots].filter((candidate) => wanted.has(candidate))) {
      const mustNotWait = this.lockTimeoutMs === 0 && slot.lock.isLocked();
      const lock = this.lockTimeoutMs === 0 ? slot.lock : withTimeout(slot.lock, this.lockTimeoutMs);
      const unlock = mustNotWait ? null : await lock.acquire().catch(() => null);
      if (!unlock) {
        end();
        return refuseForNow('The row is locked.');
      }
      unlocks.push(unlock);
    }
    this.transactions.add(end);
    return { ok: true, value: this.lockedRows(stored, keys, end) };
  }

  private lockedRows(stored: Stored, keys: Row[], end: () => void): LockedRows {
    const uncommitted: { slot: Slot; key: Row; values: Row }[] = [];
    let failure: ReturnType<typeof refuse> | undefined;
    const check = async (call: FakeCall) => {
      const refusal = await this.intercept(call);
      if (refusal) failure ??= refuse(refusal);
      if (!this.transactions.has(end)) failure ??= refuseForNow('The connection was lost.');
    };
    return {
      rows: keys.map((key) => withKey(stored, key).map(({ row }) => ({ ...row }))[0] ?? null),
      write: async (key, values) => {
        await check('write');
        const [slot] = withKey(stored, key);
        const emptied = stored.shape.columns.find(({ name, nullable }) => !nullable && values[name] === null);
        if (emptied) failure ??= refuseItem(`"${emptied.name}" cannot be null.`);
        if (failure || !slot) {
          failure ??= refuseItem('No row was changed.');
          return failure;
        }
        uncommitted.push({ slot, key, values });
        return { ok: true, value: { ...values } };
      },
      commit: async () => {
        await check('commit').catch((error) => {
          end();
          throw error;
        });
        for (const { slot, key, values } of failure ? [] : uncommitted) {
          slot.row = { ...slot.row, ...values };
          this.writes.push({ table: stored.shape.name, key, values });
        }
        end();
        return failure ?? { ok: true, value: null };
      },
      rollback: async () => end(),
    };
  }
}
