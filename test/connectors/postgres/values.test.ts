import { describe, expect, test } from 'vitest';
import { pick, type Value } from '../../../src/domain/value.js';
import { hasPostgres } from '../../support/postgres.js';
import { accepted, change, postgresTarget, scanAll } from '../sql/targets.js';

const types = `create type mood as enum ('sad', 'glad'); create type pair as (a int, b text);
  create domain code as varchar(3); create domain short_code as code check (value <> 'no');`;

const unusualDefaults = `do $$ declare setting text; begin
  foreach setting in array array['datestyle = ''SQL, DMY''', 'intervalstyle = sql_standard', 'extra_float_digits = -3',
    'bytea_output = escape', 'array_nulls = off', 'client_encoding = latin1'] loop
    execute format('alter role postgres in database %I set %s', current_database(), setting);
  end loop; end $$;`;

/** Type, literal, value, and kind. */
const stored: [string, string, Value, string][] = [
  ['smallint', '-32768', -32768, 'number'],
  ['bigint', '9223372036854775807', { decimal: '9223372036854775807' }, 'number'],
  ['numeric', '1.500', { decimal: '1.500' }, 'number'],
  ['numeric(9,2)', '5', { decimal: '5.00' }, 'number'],
  ['numeric', 'NaN', { float: 'NaN' }, 'number'],
  ['real', '0.1', 0.1, 'number'],
  ['real', '3.4028235e38', { float: '3.4028235e+38' }, 'number'],
  ['double precision', '0.30000000000000004', 0.30000000000000004, 'number'],
  ['double precision', '-0', { float: '-0' }, 'number'],
  ['double precision', '-Infinity', { float: '-Infinity' }, 'number'],
  ['boolean', 'no', false, 'boolean'],
  ['bytea', '\\x00ff5c', { bytes: '00ff5c' }, 'bytes'],
  ['bytea', '', { bytes: '' }, 'bytes'],
  ['text', '', '', 'text'],
  ['text', 'ü😀\\', 'ü😀\\', 'text'],
  ['character(4)', 'ab', 'ab  ', 'text'],
  ['short_code', 'abc', 'abc', 'text'],
  ['mood', 'glad', 'glad', 'text'],
  ['date', '0044-03-15 BC', '0044-03-15 BC', 'date'],
  ['timestamp', '2026-03-29 02:30:00.000001', '2026-03-29 02:30:00.000001', 'timestamp'],
  ['timestamptz', '2026-01-02 03:04:05.678901+02', '2026-01-02 01:04:05.678901+00', 'timestamptz'],
  ['timestamptz', 'infinity', 'infinity', 'timestamptz'],
  ['uuid', 'A0EEBC999C0B4EF8BB6D6BB9BD380A11', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'uuid'],
  ['interval', '-1 mon +2 days -00:00:00.000001', '-1 mons +2 days -00:00:00.000001', 'other'],
  ['money', '1234.5', '$1,234.50', 'other'],
  ['json', '{"a": 1.0,  "a":2}', '{"a": 1.0,  "a":2}', 'other'],
  ['jsonb', 'null', 'null', 'other'],
  ['jsonb', '[12345678901234567890.10]', '[12345678901234567890.10]', 'other'],
  ['text[]', '[0:2]={NULL,"NULL",""}', '[0:2]={NULL,"NULL",""}', 'other'],
  ['bit(3)', '101', '101', 'other'],
  ['pair', '(1,)', '(1,)', 'other'],
];

describe.runIf(hasPostgres)('PostgreSQL values', () => {
  test('every type is written and found in a batch exactly as it is alone', async () => {
    const columns = stored.map(([type], index) => `c${index} ${type}`);
    const { database } = await postgresTarget(`${types} ${unusualDefaults}
      create table given (id text, place date, ${columns}, primary key (id, place));
      insert into given (id, place) values ('NULL', '2026-01-01'), ('{"a\\,', '2026-01-02')`);
    const table = await database.table('given');
    const keys = [
      { id: '{"a\\,', place: '2026-01-02' },
      { id: 'NULL', place: '2026-01-01' },
    ];
    const values = Object.fromEntries(stored.map(([, , value], index) => [`c${index}`, value]));
    const nulls = Object.fromEntries(Object.keys(values).map((field) => [field, null]));
    const locked = accepted(await table.lock([...keys, { id: 'gone', place: '2026-01-01' }]));
    expect(locked.rows).toEqual([...keys.map((key) => ({ ...key, ...nulls })), null]);
    const writes = keys.map((key, index) => ({ key, values: index === 0 ? values : nulls }));
    expect(await locked.writeAll?.(writes)).toEqual({ ok: true, value: [values, nulls] });
    accepted(await locked.commit());
    expect(await scanAll(table, ['place'])).toEqual([
      { ...keys[1], ...nulls },
      { ...keys[0], ...values },
    ]);
  });

  test('reads and restores every type exactly, whatever the defaults of the role', async () => {
    const fields = stored.map((_, index) => `c${index}`);
    const { database, query } = await postgresTarget(`${types} ${unusualDefaults}
      create table t (id int primary key, ${stored.map(([type], index) => `c${index} ${type}`)});
      insert into t values (1, ${stored.map(([, literal]) => `'${literal}'`)})`);
    const exactly = () => query('select record_send(t) from t');
    const before = await exactly();
    const table = await database.table('t');
    const values = pick((await scanAll(table, ['id']))[0] ?? {}, fields);
    expect(Object.values(values)).toEqual(stored.map(([, , value]) => value));
    expect(table.shape.columns.slice(1).map((column) => column.kind)).toEqual(stored.map(([, , , kind]) => kind));

    accepted(await change(table, { id: 1 }, pick({}, fields)));
    expect(await exactly()).not.toEqual(before);
    expect(accepted(await change(table, { id: 1 }, values))).toEqual(values);
    expect(await exactly()).toEqual(before);

    for (const field of fields.filter((_, index) => stored[index]?.[0] !== 'json')) {
      expect((await table.find([field], [values])).flat(), field).toHaveLength(1);
      expect((await table.find([field, 'id'], [{ ...values, id: 1 }])).flat(), field).toHaveLength(1);
      expect(await scanAll(table, [field], 1), field).toHaveLength(1);
      accepted(await change(table, pick(values, [field]), { id: 1 }));
    }
  });

  test("lets the column's type read a new value", async () => {
    const { database, query } = await postgresTarget(`
      create table t (id int, a text, b int, c numeric(5,2), d boolean, e timestamptz); insert into t values (1)`);
    const values = { a: 5, b: { decimal: '7.00' }, c: 1.005, d: 1, e: '2026-01-02 03:04' };
    expect(accepted(await change(await database.table('t'), { id: '1' }, values))).toEqual({
      a: '5',
      b: 7,
      c: { decimal: '1.01' },
      d: true,
      e: '2026-01-02 03:04:00+00',
    });
    expect(await query('select * from t')).toEqual([
      { id: 1, a: '5', b: 7, c: '1.01', d: true, e: new Date('2026-01-02T03:04Z') },
    ]);
  });

  test('describes domains, generated columns and views', async () => {
    const { database } = await postgresTarget(`${types}
      create table t (a int generated always as identity, gone int, b short_code, c int generated always as (a) stored,
        primary key (b, a) include (c));
      alter table t drop column gone; create view v as select * from t`);
    expect((await database.table('t')).shape).toEqual({
      name: 'public.t',
      primaryKey: ['b', 'a'],
      writable: true,
      columns: [
        { name: 'a', kind: 'number', type: 'integer', nullable: false, generated: true },
        { name: 'b', kind: 'text', type: 'character varying(3)', nullable: false, generated: false },
        { name: 'c', kind: 'number', type: 'integer', nullable: true, generated: true },
      ],
    });
    expect((await database.table('v')).shape.writable).toBe(false);
  });

  test('resolves names by schema, search path and case', async () => {
    const { database } =
      await postgresTarget(`create schema sales; create table sales.orders (); create table orders ();
      create table sales.leads (); create table "Twin" (); create table "TWIN" (); create table "sales.orders" ()`);
    const resolve = async (name: string) => (await database.table(name)).shape.name;
    expect(await resolve('orders')).toBe('public.orders');
    expect(await resolve('sales.orders')).toBe('sales.orders');
    expect(await resolve('Sales.Leads')).toBe('sales.leads');
    expect(await resolve('public.sales.orders')).toBe('public.sales.orders');
    expect(await resolve('Twin')).toBe('public.Twin');
    await expect(resolve('twin')).rejects.toThrow(/could mean public.TWIN, public.Twin/);
    await expect(resolve('leads')).rejects.toThrow(/Did you mean sales.leads/);
  });

  test('does not trust a primary key across inheriting tables', async () => {
    const { database } = await postgresTarget(`create table t (id int primary key); create table heir () inherits (t);
      insert into t values (1); insert into heir values (1)`);
    expect(await (await database.table('t')).findBadKey(['id'], null)).toEqual({ key: { id: 1 }, problem: 'shared' });
  });

  test('follows a change of type between two descriptions', async () => {
    const { database, query } = await postgresTarget('create table t (id int, v int); insert into t values (1)');
    accepted(await change(await database.table('t'), { id: 1 }, { v: '007' }));
    await query('alter table t alter v type text');
    accepted(await change(await database.table('t'), { id: 1 }, { v: '007' }));
    expect(await query('select v from t')).toEqual([{ v: '007' }]);
  });
});
