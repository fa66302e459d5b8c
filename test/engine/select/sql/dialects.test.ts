import { describe, expect, it } from 'vitest';
import type { Syntax } from '../../../../src/domain/sql/queries.js';
import { bareEngine, pasted } from './bare-engine.js';
import { databases } from './databases.js';

/** What the generator does not make. The statements run in turn, on the table `odd`. */
const cases: Record<Syntax, { schema: string; statements: string[] }> = {
  sqlite: {
    schema: `create table odd (id integer primary key, n integer, flag boolean, due date, body text, anything, "a.b" blob,
        twice as (n * 2)); insert into odd (n, body) values (1, '["x", "y"]'), (2, cast(x'ff' as text))`,
    statements: [
      "update main.[ODD] set `N` = 'ten', flag = 2, due = 'now', anything = 1.0, \"a.b\" = '\\x00' where rowid = 1",
      "update odd set anything = tag.value from json_each('[7]') tag join odd o2 on o2.id = 2 where odd.id = 2",
      "insert into odd values (null, 1.5, 0, '01/02/2026', 1e100, 9223372036854775807, x'00')",
      'insert into odd default values',
      'with recursive k (i) as (select 1 union all select i + 1 from k where i < 3) insert into odd (body) select body from odd, k where id = 2',
    ],
  },
  postgres: {
    schema: `create type mood as enum ('sad', 'ok'); create domain code as varchar(4) default 'zz';
      create table odd (id integer generated always as identity primary key, "Tags" text[], doc jsonb, m mood, c char(3),
        k code, bits bit(3), at timestamptz, span interval, f real, raw bytea, n integer, twice integer generated always as (n * 2) stored);
      insert into odd (doc, n) values ('{"a": 1.50}', 1), (null, 2)`,
    statements: [
      `update ONLY public.ODD o set /* a /* nested */ ; */ "Tags" = (array['{{a}}', $q$ ' $$ $q$, 'c'])[1:n], m = 'ok', c = 'a',
         doc = doc || jsonb_build_object('b', o.n), k = default, bits = b'101' where doc ? 'a' or n::text ilike '2'`,
      `update odd set (at, span, f, raw) = row('2026-03-08 02:30'::timestamp, '1 day 3 hours', 0.1, '\\x00ff'), n = 2.5::float8`,
      "update odd set k = 'ab    ', doc = to_jsonb(odd) - 'at' - 'span' from (values (1), (1)) v (i) left join pg_am on false where id = i",
      "insert into odd values (default, '{}', 'null'), (default, default, '[1e2]')",
      'insert into odd default values',
      "with src as (select 3 as n) insert into odd as o (n, m, at, doc) (select n, 'sad', '2026-01-01', null from src)",
    ],
  },
  mysql: { schema: '', statements: [] },
};

describe.each(databases)('statements in the dialect of $name', ({ syntax, create }) => {
  it("leave what the database's own would, and are undone", async () => {
    const { schema, statements } = cases[syntax];
    const [shop, copy] = [await create(schema), await create(schema)];
    const engine = await bareEngine(shop.settings);
    const original = await shop.dump('odd');
    const runs: string[] = [];
    for (const sql of statements) {
      await copy.exec(sql);
      const { id, clean, cause, report } = await engine.run(pasted(sql));
      expect(clean, `${sql}\n${cause ?? JSON.stringify(report.lists)}`).toBe(true);
      expect(await shop.dump('odd'), sql).toEqual(await copy.dump('odd'));
      runs.unshift(id);
    }
    for (const id of runs) await engine.undo(id);
    expect(await shop.dump('odd')).toEqual(original);
  });
});
