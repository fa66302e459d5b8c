import { describe, expect, test } from 'vitest';
import { RestDatabase } from '../../../src/connectors/http/rest/index.js';
import { Meter } from '../../../src/connectors/meter.js';
import { quoteName } from '../../../src/connectors/sql/driver.js';
import { parseCondition } from '../../../src/domain/condition/index.js';
import type { Database } from '../../../src/domain/connector.js';
import type { Row } from '../../../src/domain/value.js';
import { FakeDatabase } from '../../support/fake-database.js';
import { flavours } from '../../support/mysql.js';
import { hasPostgres } from '../../support/postgres.js';
import { startRestServer } from '../../support/rest-server.js';
import { forTest, settingsOf } from '../open-effect.js';
import {
  accepted,
  change,
  itemRefusal,
  mysqlTarget,
  passingFault,
  postgresTarget,
  scanAll,
  sqliteTarget,
  startChange,
} from './targets.js';

const columns = [
  { name: 'id', kind: 'number', type: 'integer', nullable: false, generated: false },
  { name: 'shop', kind: 'text', type: 'text', nullable: false, generated: false },
  { name: 'line', kind: 'number', type: 'integer', nullable: false, generated: false },
  { name: 'note', kind: 'text', type: 'text', nullable: true, generated: false },
] as const;

const orders: Row[] = [
  { id: 1, shop: 'b', line: 1, note: 'one' },
  { id: 2, shop: 'a', line: 2, note: null },
  { id: 3, shop: 'a', line: 1, note: '' },
  { id: 4, shop: 'b', line: 2, note: 'twin' },
  { id: 5, shop: 'c', line: 1, note: 'twin' },
];

/** A database that holds `orders` under the given name, and a way to read them past the connector. */
type Create = (name: string, lockTimeoutMs: number) => Promise<{ database: Database; atTarget(): Promise<Row[]> }>;

function ordersSql(name: string) {
  const literal = (value: unknown) => (typeof value === 'string' ? `'${value}'` : String(value));
  const rows = orders.map((row) => `(${Object.values(row).map(literal).join()})`);
  return `create table ${quoteName(name)} (id integer primary key, shop text not null, line integer not null, note text);
    insert into ${quoteName(name)} values ${rows.join()}`;
}

const readSql = (name: string) => `select * from ${quoteName(name)} order by id`;
const ids = (rows: Row[]) => rows.map((row) => row.id);
const where = (text: string) => parseCondition(text, [...columns]);

function setUpWith(create: Create) {
  return async ({ name = 'orders', lockTimeoutMs = 20_000 } = {}) => {
    const target = await create(name, lockTimeoutMs);
    return { ...target, table: await target.database.table(name) };
  };
}

/** What holds without transactions too. `described` are the columns as this kind of target knows them. */
function tableContract(create: Create, described: readonly object[] = columns) {
  const setUp = setUpWith(create);

  test('describes a table, under a name that finds it again', async () => {
    const { database, table } = await setUp();
    expect(table.shape).toMatchObject({ primaryKey: ['id'], writable: true });
    expect(table.shape.columns.map((column) => ({ ...column, type: column.type.toLowerCase() }))).toEqual(described);
    expect(await database.tableNames()).toEqual([table.shape.name]);
    expect((await database.table(table.shape.name)).shape).toEqual(table.shape);
    expect((await database.table('ORDERS')).shape).toEqual(table.shape);
  });

  test.each(['Order Lines', 'say "hi"', "it's; --", 'v1.2', 'select', 'Größe?'])('takes the name %s', async (name) => {
    const { table, atTarget } = await setUp({ name });
    accepted(await change(table, { id: 1 }, { note: 'new' }));
    expect((await atTarget())[0]?.note).toBe('new');
  });

  test('names what is unknown', async () => {
    const { database, table } = await setUp();
    const naming = (pattern: RegExp) => ({ code: 'bad_input', message: expect.stringMatching(pattern) });
    await expect(database.table('ordres')).rejects.toMatchObject(naming(/"ordres".*Did you mean .*orders/));
    await expect(scanAll(table, ['nr'])).rejects.toMatchObject(naming(/no column "nr"/));
    await expect(table.find(['nr'], [])).rejects.toMatchObject(naming(/no column "nr"/));
  });

  test('scans in key order, page by page', async () => {
    const { table } = await setUp();
    expect(await scanAll(table, ['id'])).toEqual(orders);
    expect(ids(await scanAll(table, ['shop', 'line'], 1))).toEqual([3, 2, 1, 4, 5]);
    const scan = { where: where("shop = 'b' or shop = 'c'"), key: ['id'], after: { id: 1 }, limit: 9 };
    expect(ids(await table.scan(scan))).toEqual([4, 5]);
  });

  test('finds rows by any fields, and never by null', async () => {
    const { table } = await setUp();
    const byNote = await table.find(['note'], [{ note: 'twin' }, { note: null }, { note: 'no' }]);
    expect(byNote.map((rows) => ids(rows).sort())).toEqual([[4, 5], [], []]);
    expect(await table.find(['shop', 'line'], [{ shop: 'a', line: 2 }])).toEqual([[orders[1]]]);
    expect(await table.find(['id'], [{ id: 'abc' }, { id: 1.5 }, { id: 2 ** 40 }, { id: 1 }])).toEqual([
      [],
      [],
      [],
      [orders[0]],
    ]);
    expect(await table.find(['id'], [])).toEqual([]);
  });

  test('reports a bad key of a selected row, even when its twin is not selected', async () => {
    const { table } = await setUp();
    expect(await table.findBadKey(['id'], null)).toBeNull();
    expect(await table.findBadKey(['shop', 'line'], null)).toBeNull();
    expect(await table.findBadKey(['note'], where('id = 1'))).toBeNull();
    expect(await table.findBadKey(['note'], where('id = 2'))).toEqual({ key: { note: null }, problem: 'null' });
    expect(await table.findBadKey(['note'], where('id = 4'))).toEqual({ key: { note: 'twin' }, problem: 'shared' });
  });

  test('shows a write at the target only once it is committed', async () => {
    const { table, atTarget } = await setUp();
    const locked = accepted(await table.lock([{ id: 3 }, { id: 9 }]));
    expect(locked.rows).toEqual([orders[2], null]);
    expect(accepted(await locked.write({ id: 3 }, { note: null, line: 7 }))).toEqual({ note: null, line: 7 });
    expect(await atTarget()).toEqual(orders);
    await locked.rollback();
    expect(await change(table, { id: 9 }, { note: 'new' })).toMatchObject(itemRefusal);
    expect(await atTarget()).toEqual(orders);
    accepted(await change(table, { id: 3 }, { note: null }));
    expect(await atTarget()).toEqual(orders.with(2, { ...orders[2], note: null }));
  });
}

function databaseContract(create: Create, described?: readonly object[]) {
  const setUp = setUpWith(create);
  tableContract(create, described);

  test('finds the rows of each value among more values than one statement takes', async () => {
    const { table } = await setUp();
    const wanted = Array.from({ length: 70_000 }, (_, index) => ({ id: index % 9000, shop: 'a' }));
    const only = (...present: number[]) => wanted.map(({ id }) => (present.includes(id) ? [id] : []));
    expect((await table.find(['id'], wanted)).map(ids)).toEqual(only(1, 2, 3, 4, 5));
    expect((await table.find(['id', 'shop'], wanted)).map(ids)).toEqual(only(2, 3));
  });

  test('locks several rows, and commits their writes together', async () => {
    const { table, atTarget } = await setUp();
    const locked = accepted(await table.lock([{ id: 3 }, { id: 9 }, { id: 1 }]));
    expect(locked.rows).toEqual([orders[2], null, orders[0]]);
    expect(accepted(await locked.write({ id: 3 }, { note: null, line: 7 }))).toEqual({ note: null, line: 7 });
    accepted(await locked.write({ id: 1 }, { note: '' }));
    expect(await atTarget()).toEqual(orders);
    accepted(await locked.commit());
    await locked.rollback();
    expect(await atTarget()).toEqual(
      orders.with(0, { ...orders[0], note: '' }).with(2, { ...orders[2], note: null, line: 7 }),
    );
  });

  test('lets no read see a write that is rolled back', async () => {
    const { table, atTarget } = await setUp();
    const locked = await startChange(table, { shop: 'b', line: 1 }, { note: 'new' });
    const read = table.find(['id'], [{ id: 1 }]);
    await atTarget();
    await locked.rollback();
    expect(await read).toEqual([[orders[0]]]);
    expect(await atTarget()).toEqual(orders);
  });

  test('does not let a late rollback end the next transaction', async () => {
    const { table, atTarget } = await setUp();
    const first = await startChange(table, { id: 1 }, { note: 'first' });
    await first.rollback();
    const second = await startChange(table, { id: 1 }, { note: 'second' });
    await first.rollback();
    accepted(await second.commit());
    expect((await atTarget())[0]?.note).toBe('second');
  });

  test.each([
    ['commit', 'new'],
    ['rollback', 'one'],
  ] as const)('shows a successor the row as it is after the earlier %s', async (ending, note) => {
    const { table, atTarget } = await setUp();
    const earlier = await startChange(table, { id: 1 }, { note: 'new' });
    const successor = table.lock([{ id: 1 }]);
    await atTarget();
    await earlier[ending]();
    expect(accepted(await successor).rows[0]?.note).toBe(note);
  });

  test('gives up on a held lock, for now', async () => {
    const { table } = await setUp({ lockTimeoutMs: 50 });
    const holder = accepted(await table.lock([{ id: 1 }]));
    expect(await table.lock([{ id: 1 }])).toMatchObject(passingFault);
    await holder.rollback();
    accepted(await change(table, { id: 1 }, { note: 'new' }));
  });

  test('loses no update among many callers', async () => {
    const { table, atTarget } = await setUp();
    const increment = async (keys: Row[]) => {
      const locked = accepted(await table.lock(keys));
      for (const row of locked.rows)
        accepted(await locked.write({ id: Number(row?.id) }, { line: Number(row?.line) + 1 }));
      accepted(await locked.commit());
    };
    const keys = [{ id: 1 }, { id: 2 }];
    await Promise.all(Array.from({ length: 30 }, (_, index) => increment(index % 2 ? keys : keys.toReversed())));
    expect((await atTarget()).slice(0, 2).map((row) => row.line)).toEqual([31, 32]);
  });

  test('refuses a shared key, a missing row and a broken constraint, each for that item', async () => {
    const { table, atTarget } = await setUp();
    expect(await table.lock([{ note: 'twin' }])).toMatchObject(itemRefusal);
    expect(await change(table, { id: 9 }, { note: 'new' })).toMatchObject(itemRefusal);
    expect(await change(table, { id: 1 }, { shop: null })).toMatchObject(itemRefusal);
    expect(await atTarget()).toEqual(orders);
  });

  test('commits nothing after a refused write', async () => {
    const { table, atTarget } = await setUp();
    const locked = await startChange(table, { id: 1 }, { note: 'new' });
    expect(await locked.write({ id: 1 }, { shop: null })).toMatchObject(itemRefusal);
    expect(await locked.write({ id: 1 }, { note: 'newer' })).toMatchObject(itemRefusal);
    expect(await locked.commit()).toMatchObject(itemRefusal);
    expect(await atTarget()).toEqual(orders);
  });

  test('rolls back what is open when it is closed', async () => {
    const { database, table, atTarget } = await setUp();
    const locked = await startChange(table, { id: 1 }, { note: 'new' });
    await database.close();
    expect(await locked.commit()).toMatchObject(passingFault);
    expect(await atTarget()).toEqual(orders);
  });
}

describe.each(['delete', 'wal'])('SQLite in journal mode %s', (mode) => {
  databaseContract(async (name, lockTimeoutMs) => {
    const { database, query } = sqliteTarget(`pragma journal_mode = ${mode}; ${ordersSql(name)}`, lockTimeoutMs);
    return { database, atTarget: async () => query(readSql(name)) };
  });
});

describe.runIf(hasPostgres)('PostgreSQL', () => {
  databaseContract(async (name, lockTimeoutMs) => {
    const { database, query } = await postgresTarget(ordersSql(name), { lockTimeoutMs });
    return { database, atTarget: () => query(readSql(name)) };
  });
});

describe.each(flavours)('%s', (flavour) => {
  const types = { integer: /^int\b/, text: /^text collate utf8mb4_/ };
  databaseContract(
    async (name, lockTimeoutMs) => {
      const setup = `set sql_mode = 'ANSI_QUOTES'; ${ordersSql(name)}`;
      const { database, query } = await mysqlTarget(flavour, setup, { lockTimeoutMs });
      return { database, atTarget: () => query(readSql(name)) };
    },
    columns.map((column) => ({ ...column, type: expect.stringMatching(types[column.type]) })),
  );
});

describe('the fake', () => {
  databaseContract(async (name, lockTimeoutMs) => {
    const database = new FakeDatabase({ lockTimeoutMs });
    database.createTable(name, [...columns], ['id'], orders);
    return { database, atTarget: async () => database.rows(name) };
  });
});

describe.each(['PATCH', 'PUT'])('a REST resource, written by %s', (method) => {
  const fields = { id: 'integer', shop: 'text', line: 'integer', note: 'text' };
  tableContract(
    async (name) => {
      const server = await forTest(startRestServer(orders));
      const resources = { [name]: { path: '/things', pagination: 'link', method, fields } };
      const settings = settingsOf({ ...server.connection, resources });
      const database = new RestDatabase(settings, new Meter(settings));
      return { database, atTarget: async () => server.records() };
    },
    columns.map((column) => ({ ...column, nullable: column.name !== 'id' })),
  );
});
