import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, expect, test } from 'vitest';
import { compileCondition } from '../../../src/connectors/sql/condition.js';
import { sqliteDialect } from '../../../src/connectors/sqlite/condition.js';
import { openSqlite } from '../../../src/connectors/sqlite/driver.js';
import { parseCondition } from '../../../src/domain/condition/index.js';
import { quoteText } from '../../../src/domain/condition/text.js';
import {
  expectAgreement,
  expectEqualsTextFindsRow,
  expectLongConditionsWork,
  floats,
  idsWhere,
  insertSql,
  integers,
  numberLiterals,
  textLiterals,
  texts,
} from './agreement.js';

const brokenTexts = ['610062', '00', 'a9', 'c3', '61ff62', 'c3a9a9', 'e083a9', 'eda080', 'efbfbf', 'ff20'];
const wellFormed = [...texts.map(quoteText), ...integers, ...floats, '9e999', '-9e999', "x''", "x'61'", "x'00ff'"];
const anything = [...wellFormed, ...brokenTexts.map((hex) => `cast(x'${hex}' as text)`)];
const bytesLiterals = ["'\\x'", "'\\x61'", "'\\x00FF'"];
const anyLiterals = [...textLiterals, ...numberLiterals, ...bytesLiterals, "'1997'"];
const columns: Record<string, [string, string[]]> = {
  plain: ['text', textLiterals],
  folded: ['varchar(9) collate nocase', textLiterals],
  trimmed: ['text collate rtrim', textLiterals],
  padded: ['character(4)', textLiterals],
  whole: ['integer', numberLiterals],
  floating: ['real', numberLiterals],
  money: ['decimal(10, 2)', numberLiterals],
  flag: ['boolean', ['true', 'false', '1']],
  data: ['blob', bytesLiterals],
  untyped: ['', anyLiterals],
  day: ['datetime collate nocase', anyLiterals],
};
const each = <T>(pick: (column: [string, string[]]) => T) =>
  Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, pick(column)]));

const folder = mkdtempSync(join(tmpdir(), 'holdpoint-condition-'));
const file = join(folder, 'test.db');
const raw = new Sqlite(file);
const definitions = Object.entries(columns).map(([name, [type]]) => `${name} ${type}`);
for (const name of ['bare', 'indexed_copy', 'clean'])
  raw.exec(`create table ${name} (id integer primary key, ${definitions})`);
for (const name of Object.keys(columns)) raw.exec(`create index by_${name} on indexed_copy (${name})`);
raw.exec(
  insertSql(
    'bare',
    each(() => anything),
  ),
);
raw.exec(
  insertSql(
    'clean',
    each(() => wellFormed),
  ),
);
raw.exec(`
  insert into indexed_copy select * from bare;
  create table orders (id integer primary key, day datetime, price real);
  insert into orders values (1, '1996-07-04', 5), (2, '1997-01-02', 'n/a'), (3, null, 500);`);
const database = openSqlite({ file });

afterAll(async () => {
  await database.close();
  raw.close();
  rmSync(folder, { recursive: true });
});

test('SQLite agrees with memory, whatever a column holds', async () => {
  await expectAgreement(
    [await database.table('bare'), await database.table('indexed_copy')],
    each(([, literals]) => literals),
  );
});

test('equalsText finds its value again', async () => {
  await expectEqualsTextFindsRow(await database.table('clean'), ['untyped', 'day']);
});

test('long lists, long chains and deep nesting run', async () => {
  await expectLongConditionsWork(await database.table('bare'), 'folded');
});

test.each([
  ["day >= '1997'", [2]],
  ['price > 100', [3]],
  ['not price > 100', [1]],
  ['price != 5', [2, 3]],
])('%s', async (text, ids) => {
  expect(await idsWhere(await database.table('orders'), text)).toEqual(ids);
});

test.each([
  "plain = 'a'",
  "folded in ('a', 'b')",
  'whole = 9007199254740993',
  "day = '1997'",
  `whole in (${[...Array(50).keys()]})`,
])('an index answers %s', async (text) => {
  const { shape } = await database.table('indexed_copy');
  const { sql, parameters } = compileCondition(parseCondition(text, shape.columns), sqliteDialect);
  const plan = raw.prepare(`explain query plan select * from indexed_copy where ${sql}`).all(...parameters);
  expect(JSON.stringify(plan)).toMatch(/SEARCH indexed_copy USING INDEX/);
});
