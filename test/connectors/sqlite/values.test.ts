import { expect, test, vi } from 'vitest';
import { SqliteFile } from '../../../src/connectors/sqlite/file.js';
import { pick, type Value } from '../../../src/domain/value.js';
import { accepted, change, itemRefusal, scanAll, sqliteTarget } from '../sql/targets.js';

const stored: [string, Value][] = [
  ['null', null],
  ["''", ''],
  ["'1'", '1'],
  ['1', 1],
  ['1.0', { float: '1' }],
  ['0.1 + 0.2', 0.30000000000000004],
  ['-0.0', { float: '-0' }],
  ['9e999', { float: 'Infinity' }],
  ['9223372036854775807', { decimal: '9223372036854775807' }],
  ['-9223372036854775808', { decimal: '-9223372036854775808' }],
  ["x''", { bytes: '' }],
  ["x'00ff'", { bytes: '00ff' }],
  ["cast(x'610062' as text)", 'a\0b'],
  ["cast(x'47fc6e00' as text)", { rawText: '47fc6e00' }],
  ["cast(x'eda080' as text)", { rawText: 'eda080' }],
  ['char(65279, 65533, 128512)', '\uFEFF\uFFFD😀'],
];

const allValues = (type: string) => `pragma journal_mode = wal; create table t (id integer primary key, v ${type});
  insert into t (v) values ${stored.map(([sql]) => `(${sql})`).join()}`;

test('reads each storage class in its one form', async () => {
  const table = await sqliteTarget(allValues('')).database.table('t');
  expect((await scanAll(table, ['id'])).map((row) => row.v)).toEqual(stored.map(([, value]) => value));
});

test.each(['', 'text', 'integer', 'real', 'numeric', 'blob'])('restores every value of type "%s"', async (type) => {
  const { database, outside } = sqliteTarget(allValues(type));
  const exactly = () => outside.prepare('select v, typeof(v), hex(v) from t').safeIntegers().all();
  const before = exactly();
  const table = await database.table('t');
  for (const row of JSON.parse(JSON.stringify(await scanAll(table, ['id'])))) {
    accepted(await change(table, { id: row.id }, { v: 'other' }));
    expect(accepted(await change(table, { id: row.id }, { v: row.v }))).toEqual({ v: row.v });
  }
  expect(exactly()).toEqual(before);
});

test('reads text of a UTF-16 file', async () => {
  const { database } = sqliteTarget(`pragma encoding = 'UTF-16le';
    create table t (v text); insert into t values ('ü' || char(65533))`);
  expect(await scanAll(await database.table('t'), ['v'])).toEqual([{ v: 'ü\uFFFD' }]);
});

test.each<[string, Value, string]>([
  ['text', 5, "'5'"],
  ['text', 0.30000000000000004, "'0.30000000000000004'"],
  ['text', { decimal: '12345678901234567890.10' }, "'12345678901234567890.10'"],
  ['integer', '5', '5'],
  ['integer', { decimal: '9007199254740993' }, '9007199254740993'],
  ['real', 5, '5.0'],
  ['numeric', { decimal: '19.90' }, '19.9'],
  ['', 5, '5'],
  ['boolean', true, '1'],
])('lets a column of type "%s" decide how to store %j', async (type, value, quoted) => {
  const { database, query } = sqliteTarget(`create table t (id, v ${type}); insert into t values (1, null)`);
  accepted(await change(await database.table('t'), { id: 1 }, { v: value }));
  expect(query('select quote(v) as v from t')).toEqual([{ v: quoted }]);
});

test('refuses NaN, which SQLite would store as null', async () => {
  const table = await sqliteTarget(allValues('')).database.table('t');
  expect(await change(table, { id: 2 }, { v: { float: 'NaN' } })).toMatchObject(itemRefusal);
});

test('scans, finds and locks by keys of every storage class', async () => {
  const { database, query } = sqliteTarget(`create table t (k primary key, n);
    insert into t (k) values ${stored.slice(1).map(([sql]) => `(${sql})`)}, (9223372036854775806) on conflict do nothing;
    update t set n = rowid`);
  const table = await database.table('t');
  const rows = await scanAll(table, ['k'], 1);
  expect(rows.map((row) => pick(row, ['n']))).toEqual(query('select n from t order by k'));
  expect(await table.find(['k'], rows)).toEqual(rows.map((row) => [row]));
  expect(accepted(await table.lock(rows.map((row) => pick(row, ['k'])))).rows).toEqual(rows);
});

test('tells keys apart as their index does', async () => {
  const { database, query } = sqliteTarget(`create table t (k text collate nocase, v, primary key (k collate binary));
    insert into t (k) values ('a'), ('A'), ('b'), ('B')`);
  const table = await database.table('t');
  expect((await scanAll(table, ['k'], 1)).map((row) => row.k)).toEqual(['A', 'B', 'a', 'b']);
  accepted(await change(table, { k: 'a' }, { v: 1 }));
  expect(query('select k from t where v')).toEqual([{ k: 'a' }]);
});

test('finds a composite key from text, as a file gives it', async () => {
  const { database } = sqliteTarget(`create table t (a int, b text, primary key (a, b));
    insert into t values (1, '2'), (3, '4')`);
  const wanted = [
    { a: '1', b: 2 },
    { a: '3', b: '4' },
  ];
  expect(await (await database.table('t')).find(['a', 'b'], wanted)).toEqual([[{ a: 1, b: '2' }], [{ a: 3, b: '4' }]]);
});

test('finds bad keys that a primary key or a partial index lets in', async () => {
  const { database } = sqliteTarget(`create table t (k text primary key, name text collate nocase);
    create unique index some on t (name) where k is null; insert into t values (null, 'a'), ('x', 'A')`);
  const table = await database.table('t');
  expect(await table.findBadKey(['k'], null)).toEqual({ key: { k: null }, problem: 'null' });
  expect(await table.findBadKey(['name'], null)).toMatchObject({ problem: 'shared' });
  await expect(scanAll(table, ['k'], 1)).rejects.toMatchObject({ code: 'bad_input' });
});

test.each([
  ['a integer primary key, b', ['a']],
  ['a text not null, b, primary key (a collate nocase)', ['a']],
  ['a text not null, b int not null, c, primary key (a collate nocase, b)', ['a', 'b']],
])('reaches rows of (%s) through the index', async (definition, key) => {
  const { database, outside } = sqliteTarget(`create table t (${definition})`);
  const table = await database.table('t');
  const select = vi.spyOn(SqliteFile.prototype, 'select');
  const row = { a: 1, b: 2 };
  await table.findBadKey(key, null);
  await table.scan({ where: null, key, after: row, limit: 10 });
  await table.find(key, [row, row]);
  await table.lock([pick(row, key)]);
  const plans = select.mock.calls.map(([{ sql, parameters }]) =>
    JSON.stringify(outside.prepare(`explain query plan select * ${sql}`).all(parameters)),
  );
  select.mockRestore();
  expect(plans).toEqual(Array(3).fill(expect.stringContaining('SEARCH t')));
  expect(plans.join()).not.toContain('TEMP B-TREE');
});

test('describes columns and views, anew each time', async () => {
  const { database, outside } = sqliteTarget(`create table t (a varchar(9), b bigint, c decimal(9,2), d double,
    e boolean, f blob, g datetime, h, i as (b + 1), primary key (b, a)) without rowid; create view v as select a from t`);
  const { columns, primaryKey } = (await database.table('t')).shape;
  expect(columns.map((column) => column.kind).join(' ')).toBe('text number number number boolean bytes any any any');
  expect(columns.filter((column) => column.generated)).toMatchObject([{ name: 'i' }]);
  expect(columns.filter((column) => !column.nullable)).toMatchObject([{ name: 'a' }, { name: 'b' }]);
  expect(primaryKey).toEqual(['b', 'a']);
  expect((await database.table('v')).shape.writable).toBe(false);
  outside.exec('alter table t add column j');
  expect((await database.table('t')).shape.columns).toHaveLength(10);
});

test('treats a column named __proto__ as any other', async () => {
  const { database } = sqliteTarget("create table t (id, __proto__); insert into t values (1, x'00')");
  const table = await database.table('t');
  accepted(await change(table, { id: 1 }, JSON.parse('{"__proto__":{"bytes":"01"}}')));
  expect(JSON.stringify(await scanAll(table, ['id']))).toBe('[{"id":1,"__proto__":{"bytes":"01"}}]');
});
