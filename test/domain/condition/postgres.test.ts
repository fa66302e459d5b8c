import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { postgresDialect } from '../../../src/connectors/postgres/condition.js';
import { openPostgres } from '../../../src/connectors/postgres/driver.js';
import { compileCondition } from '../../../src/connectors/sql/condition.js';
import { openSqlite } from '../../../src/connectors/sqlite/driver.js';
import { parseCondition } from '../../../src/domain/condition/index.js';
import { quoteText } from '../../../src/domain/condition/text.js';
import type { Database } from '../../../src/domain/connector.js';
import { createDatabase, hasPostgres } from '../../support/postgres.js';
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

/** A type, the values that its column holds, and the literals to compare it with where those are others. */
type Columns = Record<string, [string, string[], string[]?]>;

const unusual = ['NaN', 'Infinity', '-Infinity'];
const days = ['2024-02-29', '2024-03-01', '0001-01-01', 'infinity', '-infinity'];
const times = [...days, '2024-02-29 23:00:00', '2024-02-29T23:00:00.5', '2024-02-29 23:00:00.000001'];
const moments = [...times.slice(3, 5), '2024-02-29 23:00Z', '2024-03-01 01:00:00+02', '2024-02-29T18:30:00.50-05:30'];
const farDays = ['0044-03-15 BC', '0002-01-01 BC', '12024-01-01'];
const uuids = ['00000000-0000-0000-0000-000000000009', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', 'f'.repeat(32)];

const groups: Record<string, Columns> = {
  texts: {
    plain: ['text', texts, textLiterals],
    german: ['varchar(20) collate "de-x-icu"', texts, textLiterals],
    blind: ['text collate blind', texts, textLiterals],
    folded: ['citext', texts, textLiterals],
    padded: ['char(12)', texts, textLiterals],
    label: ['name', texts, textLiterals],
    mood: ['"Mood"', ['b', 'a', 'B'], textLiterals],
    wrapped: ['wrapped_mood', ['b', 'a', 'B'], textLiterals],
  },
  numbers: {
    small: ['smallint', ['0', '1', '-1', '1997'], numberLiterals],
    whole: ['bigint', integers, numberLiterals],
    exact: ['numeric', [...integers, ...floats, ...unusual, '1.00', '1.00000000000000000001'], numberLiterals],
    single: ['real', [...integers, ...floats, ...unusual], numberLiterals],
    floating: ['float8', [...integers, ...floats, ...unusual, '1e300', '5e-324'], numberLiterals],
  },
  times: {
    day: ['date', [...days, ...farDays], days.map(quoteText)],
    local: ['timestamp', [...times, ...farDays], times.map(quoteText)],
    moment: ['timestamptz', [...moments, '0044-03-15 00:00Z BC'], [...times, ...moments].map(quoteText)],
  },
  others: {
    flag: ['boolean', ['true', 'false']],
    data: ['bytea', ['\\x', '\\x00', '\\x00ff', '\\x61']],
    token: ['uuid', uuids],
    document: ['json', ['{"a": 1}', '{"a":1}', 'null', '"a"']],
    list: ['text[]', ['{}', '{a,b}', '{NULL}']],
    address: ['inet', ['10.0.0.1', '9.0.0.0/8']],
    couple: ['couple', ['(,)', '(1,)', '(1,2)']],
    note: ['text', ['a', '10.0.0.1', uuids[0] ?? '']],
  },
  portable: {
    plain: ['text', texts, textLiterals],
    whole: ['bigint', integers, numberLiterals],
    floating: ['double precision', [...integers, ...floats], numberLiterals],
  },
};

function mapColumns(columns: Columns, pick: (values: string[], literals?: string[]) => string[]) {
  return Object.fromEntries(
    Object.entries(columns).map(([name, [, values, literals]]) => [name, pick(values, literals)]),
  );
}

const literalsOf = (group: string) =>
  mapColumns(groups[group] ?? {}, (values, literals) => literals ?? values.map(quoteText));

function tableSql(name: string) {
  const columns = groups[name] ?? {};
  const definitions = Object.entries(columns).map(([column, [type]]) => `${column} ${type}`);
  const insert = insertSql(
    name,
    mapColumns(columns, (values) => values.map(quoteText)),
  );
  return `create table ${name} (id integer primary key, ${definitions}); ${insert}`;
}

describe.runIf(hasPostgres)('PostgreSQL', () => {
  let raw: pg.Client;
  let database: Database;

  beforeAll(async () => {
    const url = await createDatabase();
    raw = new pg.Client(url);
    await raw.connect();
    await raw.query(`
      create extension citext;
      create collation blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
      create type "Mood" as enum ('b', 'a', 'B');
      create domain wrapped_mood as "Mood";
      create type couple as (a int, b int);
      ${Object.keys(groups).map(tableSql).join('')}`);
    database = openPostgres({ url });
  });

  afterAll(async () => {
    await database?.close();
    await raw?.end();
  });

  test.each(['texts', 'numbers', 'times', 'others'])('agrees with memory on %s', async (group) => {
    await expectAgreement([await database.table(group)], literalsOf(group));
  });

  test('agrees with SQLite on the same rows', async ({ onTestFinished }) => {
    const folder = mkdtempSync(join(tmpdir(), 'holdpoint-condition-'));
    const file = join(folder, 'test.db');
    new Sqlite(file).exec(tableSql('portable')).close();
    const sqlite = openSqlite({ file });
    onTestFinished(() => sqlite.close().then(() => rmSync(folder, { recursive: true })));
    await expectAgreement([await database.table('portable'), await sqlite.table('portable')], literalsOf('portable'));
  });

  test.each(['texts', 'numbers', 'others'])('equalsText finds %s again', async (group) => {
    await expectEqualsTextFindsRow(await database.table(group), Object.keys(literalsOf(group)));
  });

  test('long lists, long chains and deep nesting run', async () => {
    await expectLongConditionsWork(await database.table('texts'), 'plain');
  });

  test.each(
    ['texts', 'numbers', 'times'].flatMap((group) =>
      Object.entries(literalsOf(group)).map(([field, literals]) => [field, group, literals[2]]),
    ),
  )('an index answers = on %s', async (field, group = '', literal) => {
    const { shape } = await database.table(group);
    const { sql, parameters } = compileCondition(
      parseCondition(`${field} = ${literal}`, shape.columns),
      postgresDialect,
      2,
    );
    await raw.query(`create index on ${group} (${field}); set enable_seqscan = off`);
    const plan = await raw.query(`explain select $1::int from ${group} where ${sql}`, [0, ...parameters]);
    expect(JSON.stringify(plan.rows)).toMatch(/Index Cond/);
  });
});
