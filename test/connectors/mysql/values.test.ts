import { describe, expect, test } from 'vitest';
import type { Table, Write } from '../../../src/domain/connector.js';
import { noRow, pick, type Row, type Value } from '../../../src/domain/value.js';
import { flavours } from '../../support/mysql.js';
import { accepted, change, itemRefusal, mysqlTarget, scanAll } from '../sql/targets.js';

const lax = "set sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00'";
const decimal = (digits: string) => ({ decimal: digits });

/** By type: the SQL of what a row holds, and the value that it is carried as. */
const held: Record<string, [string, Value][]> = {
  'bigint unsigned': [
    ['18446744073709551615', decimal('18446744073709551615')],
    ['0', 0],
  ],
  'int(6) zerofill': [['42', 42]],
  'decimal(65, 30)': [[`-${'9'.repeat(35)}.${'1'.repeat(30)}`, decimal(`-${'9'.repeat(35)}.${'1'.repeat(30)}`)]],
  'decimal(6, 2) zerofill': [['0.5', decimal('0.50')]],
  float: [
    ['0.1', 0.1],
    ['12345.67', 12345.67],
    ['16777217', { float: '16777216' }],
    ['3.4028234e38', { float: '3.4028234663852886e+38' }],
    ['1e-45', 1.4013e-45],
  ],
  'float(7, 2)': [['99999.99', 99999.99]],
  double: [
    ['0.30000000000000004e0', 0.30000000000000004],
    ['5e-324', 5e-324],
    ['1.7976931348623157e308', { float: '1.7976931348623157e+308' }],
  ],
  'bit(1)': [["b'1'", 1]],
  'bit(64)': [['18446744073709551615', decimal('18446744073709551615')]],
  year: [
    ['0', 0],
    ['2155', 2155],
  ],
  date: ['0000-00-00', '2024-00-10', '2023-02-31', '0001-01-01'].map((day) => [`'${day}'`, day]),
  'datetime(6)': ['0000-00-00 00:00:00', '2023-02-31 10:00:00.00001'].map((time) => [`'${time}'`, time]),
  'timestamp(3) null': [
    ["'0000-00-00'", '0000-00-00 00:00:00'],
    // The server's clocks show 01:30 at both of these.
    ["'2024-11-03 04:00:00'", '2024-11-03 04:00:00+00'],
    ["'2024-11-03 05:00:00.250'", '2024-11-03 05:00:00.25+00'],
    ["'1970-01-01 00:00:01'", '1970-01-01 00:00:01+00'],
    ["'2038-01-19 03:14:07'", '2038-01-19 03:14:07+00'],
  ],
  'time(2)': [["'-838:59:58.5'", '-838:59:58.50']],
  'binary(3)': [["x'ff'", { bytes: 'ff0000' }]],
  blob: [
    ["''", { bytes: '' }],
    ["x'00c328'", { bytes: '00c328' }],
  ],
  text: [
    ["''", ''],
    ["'a\\0\\\\ ''?😀 '", "a\0\\ '?😀 "],
  ],
  'varchar(9) character set latin1': [["x'80e981'", '€é\u0081']],
  'varchar(9) character set utf16': [["'é😀'", 'é😀']],
  'varchar(9) character set cp1250': [
    ["'ř'", 'ř'],
    ["x'6181'", { rawText: '6181' }],
  ],
  "enum('2', '1', 'it''s', 'a\\\\b')": [
    ["'1'", '1'],
    ["'it''s'", "it's"],
    ["'a\\\\b'", 'a\\b'],
    ["'wrong'", ''],
  ],
  "set('b', 'a')": [
    ["'a,b'", 'b,a'],
    ["''", ''],
  ],
  json: [[`'{"a": 18446744073709551615, "b": [1.5, "é"]}'`, '{"a": 18446744073709551615, "b": [1.5, "é"]}']],
  geometry: [['point(1, 2)', { bytes: '000000000101000000000000000000f03f0000000000000040' }]],
};

/** By type: values that the server takes, perhaps changed, and values that it refuses or should not guess at. */
const given: Record<string, [taken: Value[], refused: Value[]]> = {
  'tinyint unsigned': [
    [255, true, '7', 2.5, decimal('2.5')],
    [256, -1, 'abc', '', '7 dwarfs'],
  ],
  'decimal(5, 2)': [[1, 1.005, decimal('-999.994'), '1e2'], [decimal('999.995')]],
  float: [
    [1.23456789, 1, '0.1'],
    [1e39, { float: 'NaN' }, { float: 'Infinity' }],
  ],
  'bit(2)': [[3, '1', false], [4]],
  year: [
    [69, 70, '2024'],
    [1900, 2156],
  ],
  'varchar(3)': [['😀😀😀', 'ab    ', 12], ['abcd']],
  'char(3)': [['a  '], ['abcd']],
  tinytext: [['é'.repeat(127)], ['é'.repeat(128)]],
  'varchar(3) character set latin1': [['é€'], ['ř']],
  'varchar(3) character set utf8mb3': [['ř'], ['😀']],
  'binary(2)': [['a', { bytes: '' }], ['abc']],
  "enum('new', 'Done')": [['done'], ['old', '', 1]],
  "set('b', 'a')": [['A,b', ''], ['a,c']],
  date: [
    ['2024-2-9', '20240229', '2024-02-29 23:00:00'],
    ['2023-02-29', '2024-13-01', 'soon'],
  ],
  datetime: [['2024-02-29T10:00', '2024-02-29 23:59:59.7', '2024-07-01T12:00:00Z'], ['2024-02-29 24:00:00']],
  'timestamp(1) null': [
    ['2024-01-01 12:00:00.26', '2024-07-01 12:00:00+02:00'],
    ['1969-12-31 12:00:00', '2200-01-01', '2024-02-30'],
  ],
  time: [
    ['1:02', '100:00:00.7'],
    ['noon', '10:61:00', '839:00:00'],
  ],
  json: [
    ['{"b":1,  "a":2}', '7'],
    ['{a: 1}', ''],
  ],
};

async function writeAll(table: Table, writes: Write[]) {
  const locked = accepted(await table.lock(writes.map(({ key }) => key)));
  const stored = await locked.writeAll?.(writes);
  if (stored?.ok) accepted(await locked.commit());
  await locked.rollback();
  return stored;
}

describe.each(flavours)('values on %s', (flavour) => {
  test.each(Object.entries(held))('reads a %s exactly, and puts it back', async (type, cases) => {
    const cells = [['null', null] as const, ...cases];
    const { database, query } = await mysqlTarget(
      flavour,
      `${lax}; create table t (id integer auto_increment primary key, v ${type});
      insert into t values ${cells.map(([sql], id) => `(${id}, ${sql})`)}`,
    );
    const table = await database.table('t');
    const rows: Row[] = cells.map(([, v], id) => ({ id, v }));
    expect(await scanAll(table, ['id'])).toEqual(rows);
    const checksum = await query('checksum table t');
    const restores = rows.map((row) => ({ key: pick(row, ['id']), values: pick(row, ['v']), original: row }));

    await query('update t set v = null');
    // A batch may be refused, and then goes in halves.
    if (!(await writeAll(table, restores))?.ok) {
      expect(type).toMatch(/enum|cp1250/);
      for (const write of restores) expect(await writeAll(table, [write])).toMatchObject({ ok: true });
    }
    expect(await scanAll(table, ['id'])).toEqual(rows);

    await writeAll(
      table,
      restores.map(({ key }) => ({ key, values: noRow })),
    );
    expect(await query('select id from t')).toEqual([]);
    const inserts = restores.map((write) => ({ ...write, values: write.original, inserts: true }));
    expect(await writeAll(table, inserts)).toEqual({ ok: true, value: rows });
    // That of JSON depends on where MySQL keeps the value.
    if (type !== 'json') expect(await query('checksum table t')).toEqual(checksum);

    // A pasted statement compares what its query saw with the locked row.
    const seen: Value[][] = [];
    const whole = { sql: 'select id, v from t order by id', parameters: [], standsForWrite: true };
    for await (const page of database.queries?.rows(whole, new AbortController().signal) ?? []) seen.push(...page);
    // MySQL hands a query's timestamp on as a local time, and so takes the second 01:30 for both.
    const isTold = ([, v]: Value[]) => flavour === 'MariaDB' || !/^2024-11-03 0.:00:00\+/.test(String(v));
    expect(seen.filter(isTold)).toEqual(rows.map(Object.values).filter(isTold));
  });

  test.each(Object.entries(held).filter(([type]) => !/json|geometry|blob|text/.test(type)))(
    'pages and finds by a key of %s',
    async (type, cases) => {
      const { database, query } = await mysqlTarget(
        flavour,
        `${lax}; create table t (k ${type.replace(' null', '')} not null, n integer, note text, primary key (k, n));
        insert into t (k, n) values ${cases.map(([sql]) => `(${sql}, 2), (${sql}, 1)`)}; update t set note = uuid()`,
      );
      const table = await database.table('t');
      const rows = await scanAll(table, ['k', 'n'], 1);
      expect(rows.map((row) => pick(row, ['note']))).toEqual(await query('select note from t order by k, n'));
      const keys = rows.map((row) => pick(row, ['k', 'n']));
      expect(await table.find(['k', 'n'], keys)).toEqual(rows.map((row) => [row]));
      for (const key of keys) accepted(await change(table, key, { note: 'one' }));
      const together = keys.map((key) => ({ key, values: { note: 'all' } }));
      expect(await writeAll(table, together)).toMatchObject({ ok: true });
      expect(await query('select distinct note from t')).toEqual([{ note: 'all' }]);
    },
  );

  test.each(Object.entries(given))('predicts what a %s makes of a value', async (type, [taken, refused]) => {
    const { database } = await mysqlTarget(
      flavour,
      `create table t (id integer primary key, v ${type}); insert into t (id) values (1)`,
    );
    const table = await database.table('t');
    const values = [null, ...taken, ...refused].map((v) => ({ v }));
    const predicted = (await table.predict?.(values.map((one) => ({ row: { id: 1 }, values: one })))) ?? [];
    for (const [index, one] of values.entries()) {
      const written = await change(table, { id: 1 }, one);
      const expected = index <= taken.length ? { ok: true, value: accepted(written) } : itemRefusal;
      expect([one, predicted[index], written]).toMatchObject([one, expected, expected]);
    }
  });

  test('finds a key as its collation does, and none by a value that the column cannot hold', async () => {
    const { database } = await mysqlTarget(
      flavour,
      `create table t (k varchar(9) character set latin1 primary key, n integer, d date, hidden integer invisible default 7);
      ${lax}; insert into t values ('a', 0, '0000-00-00'), ('B', 1, null), ('?', 2, null), ('1', 3, null), ('01', 4, null)`,
    );
    const table = await database.table('t');
    const found = async (field: string, values: Value[]) =>
      (
        await table.find(
          [field],
          values.map((value) => ({ [field]: value })),
        )
      ).map((rows) => rows.map(({ n }) => n));
    expect((await scanAll(table, ['k'], 1)).map(({ k }) => k)).toEqual(['01', '1', '?', 'a', 'B']);
    expect(await found('k', ['A ', 'b', '😀', 1])).toEqual([[0], [1], [], [3]]);
    expect(await found('n', ['abc', '1x', '1'])).toEqual([[], [], [1]]);
    expect(await found('d', ['abc', 0, '0000-00-00'])).toEqual([[], [], [0]]);
    expect((await table.find(['k'], [{ k: 'a' }]))[0]?.[0]?.hidden).toBe(7);
  });

  test("reads a time without an offset in the server's zone, and stamps rows by the server's clock", async () => {
    const { database, query } = await mysqlTarget(
      flavour,
      `create table t (id integer primary key, moment timestamp null, wall datetime, edited datetime on update now());
      insert into t (id) values (1), (2)`,
    );
    const table = await database.table('t');
    expect(accepted(await change(table, { id: 1 }, { moment: '2024-01-01 12:00', wall: '2024-01-01T12:00Z' }))).toEqual(
      {
        moment: '2024-01-01 15:30:00+00',
        wall: '2024-01-01 08:30:00',
      },
    );
    expect(accepted(await change(table, { id: 2 }, { moment: '2024-07-01 12:00', wall: '2024-07-01T12:00Z' }))).toEqual(
      {
        moment: '2024-07-01 14:30:00+00',
        wall: '2024-07-01 09:30:00',
      },
    );
    expect(await query('select id from t where abs(timestampdiff(minute, edited, now())) < 20')).toHaveLength(2);
  });

  test('reads back the keys that a counter or a default makes', async () => {
    const { database, query } = await mysqlTarget(
      flavour,
      `create table counted (id bigint unsigned auto_increment primary key, n integer) auto_increment = 9223372036854775809;
      create table named (id char(38) default (concat('x-', uuid())) primary key, n integer)`,
    );
    for (const name of ['counted', 'named']) {
      const inserts = [1, 2, 3].map((n) => ({ key: noRow, values: { n }, inserts: true }));
      const stored = await writeAll(await database.table(name), inserts);
      const rows = await query(`select concat(id) as id, n from ${name} order by n`);
      expect(stored).toEqual({
        ok: true,
        value: rows.map(({ id, n }) => ({ id: name === 'named' ? id : decimal(`${id}`), n })),
      });
    }
  });
});
