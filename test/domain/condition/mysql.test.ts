import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { mysqlDialect } from '../../../src/connectors/mysql/condition.js';
import { textSql } from '../../../src/connectors/mysql/literals.js';
import { compileCondition } from '../../../src/connectors/sql/condition.js';
import { parseCondition } from '../../../src/domain/condition/index.js';
import { quoteText } from '../../../src/domain/condition/text.js';
import type { Database } from '../../../src/domain/connector.js';
import { mysqlAt } from '../../connectors/sql/targets.js';
import { connectMysql, createMysqlDatabase, flavours } from '../../support/mysql.js';
import {
  expectAgreement,
  expectEqualsTextFindsRow,
  expectLongConditionsWork,
  floats,
  insertSql,
  integers,
  numberLiterals,
  textLiterals,
  texts,
} from './agreement.js';

/** A type, the SQL of the values that its column holds, and the literals to compare it with. */
type Columns = Record<string, [string, string[], string[]]>;

const stored = [...texts, 'a\0b'].map(textSql);
const quoted = (values: string[]) => values.map(quoteText);
const days = ['2024-02-29', '2024-03-01', '1970-01-02'];
const times = [...days, '2024-02-29 23:00:00', '2024-02-29 23:00:00.5', '2024-02-29 23:00:00.000001'];
const oddDays = ['0000-00-00', '2024-02-00', '2024-02-30', '9999-12-31'];
const farDays = ['0001-01-01', '9999-12-31', 'infinity', '-infinity'];
const numbers = [...numberLiterals, '5', '2005', '12345.67', '18446744073709551615', `1.${'0'.repeat(70)}1`];
const bytes = ['', '00', '00ff', '61', '6100', '6120'];

const groups: Record<string, Columns> = {
  texts: {
    plain: ['varchar(20)', stored, textLiterals],
    exact: ['text collate utf8mb4_bin', stored, textLiterals],
    western: ['varchar(20) character set latin1', stored, textLiterals],
    narrow: ['varchar(20) character set utf8mb3 collate utf8mb3_unicode_ci', stored, textLiterals],
    wide: ['varchar(20) character set utf16', stored, textLiterals],
    padded: ['char(12)', stored, textLiterals],
    mood: ["enum('b', 'a', '1')", quoted(['b', 'a', '1', 'wrong']), textLiterals],
    tags: ["set('b', 'a')", quoted(['', 'a', 'a,b']), [...textLiterals, "'b,a'"]],
  },
  numbers: {
    whole: ['bigint', integers, numbers],
    positive: ['bigint unsigned', [...integers, '18446744073709551615'], numbers],
    exact: ['decimal(50, 20)', [...integers, ...floats, '1.00000000000000000001'], numbers],
    single: ['float', [...integers, ...floats, '12345.67', '3.4028234e38', '1.2345678e-30'], numbers],
    rounded: ['double(9, 2)', ['0.1', '1.5', '1', '12345.67'], numbers],
    floating: ['double', [...integers, ...floats, '1e300', '5e-324'], numbers],
    bits: ['bit(64)', ['0', '1', '5', '18446744073709551615'], numbers],
    era: ['year', ['0', '1997', '2005'], numbers],
  },
  times: {
    day: ['date', quoted([...days, ...oddDays]), quoted([...days, ...farDays])],
    required: ['date not null', quoted([...days, ...oddDays]), quoted([...days, ...farDays])],
    local: ['datetime(6)', quoted([...times, ...oddDays]), quoted([...times, ...farDays])],
    coarse: ['datetime', quoted([...times, ...oddDays]), quoted([...times, ...farDays])],
    moment: [
      'timestamp(6) null',
      quoted([...times, '0000-00-00']),
      quoted([...times, ...farDays, '2024-03-01 01:00+02']),
    ],
  },
  others: {
    data: ['varbinary(9)', bytes.map((hex) => `x'${hex}'`), bytes.map((hex) => `'\\x${hex}'`)],
    place: ['point', ['point(1, 2)', 'point(0, 0)'], ["'\\x00'", `'\\x000000000101000000${'0'.repeat(32)}'`]],
    document: ['json', quoted(['{"a": 1}', '{"a":1}', 'null', '"a"']), quoted(['{"a": 1}', 'null', '"a"', 'a'])],
    span: ['time(1)', quoted(['-838:59:59', '01:00:00.5', '100:00:00']), quoted(['01:00:00.5', '1:00:00.5', 'a'])],
    note: ['text', quoted(['a', '"a"', '01:00:00.5']), quoted(['a', '"A"'])],
  },
};

function mapColumns(group: string, place: 1 | 2) {
  return Object.fromEntries(Object.entries(groups[group] ?? {}).map(([name, column]) => [name, column[place]]));
}

function tableSql(name: string) {
  const definitions = Object.entries(groups[name] ?? {}).map(([column, [type]]) => `${column} ${type}`);
  return `create table ${name} (id integer primary key, ${definitions}); ${insertSql(name, mapColumns(name, 1))}`;
}

describe.each(flavours)('%s', (flavour) => {
  let raw: Awaited<ReturnType<typeof connectMysql>>;
  let database: Database;

  beforeAll(async () => {
    const url = await createMysqlDatabase(flavour);
    raw = await connectMysql(url);
    await raw.query(`set sql_mode = 'ANSI_QUOTES,ALLOW_INVALID_DATES', time_zone = '+00:00';
      ${Object.keys(groups).map(tableSql).join('')}`);
    database = mysqlAt(url);
  });

  afterAll(async () => {
    await database?.close();
    await raw?.end();
  });

  test.each(Object.keys(groups))('agrees with memory on %s', async (group) => {
    await expectAgreement([await database.table(group)], mapColumns(group, 2));
  });

  test.each(['numbers', 'others'])('equalsText finds %s again', async (group) => {
    await expectEqualsTextFindsRow(await database.table(group), Object.keys(mapColumns(group, 2)));
  });

  test('long lists, long chains and deep nesting run', async () => {
    await expectLongConditionsWork(await database.table('texts'), 'plain');
  });

  test.each([
    ['texts', "plain = 'é'"],
    ['texts', "western = 'é'"],
    ['texts', "narrow in ('é', '😀')"],
    ['numbers', 'positive = 1'],
    ['numbers', 'exact > 1997'],
    ['times', "moment = '2024-03-01'"],
    ['times', "day < '2024-03-01'"],
  ])('an index of %s answers %s', async (group, text) => {
    const { sql } = compileCondition(parseCondition(text, (await database.table(group)).shape.columns), mysqlDialect);
    const [field] = text.split(' ');
    await raw.query(`create index ${field} on ${group} (${field})`);
    const [plan] = await raw.query(`explain select * from ${group} force index (${field}) where ${sql}`);
    expect(plan?.type).toMatch(/^(ref|range)$/);
  });
});
