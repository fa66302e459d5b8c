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
  mysql: {
    schema: `create table odd (id integer primary key auto_increment, n bigint unsigned, at timestamp(3) null, day datetime,
        d decimal(12, 8), f float, bits bit(8), mood enum('sad', 'ok'), raw varbinary(9), doc json, t time, twice integer as (id2 * 2),
        id2 integer, unique (id2), 2fa enum('1', '0', 'it''s'), version varchar(60)); insert into odd (n, at) values (1, '2026-07-01 12:00'), (2, null)`,
    statements: [
      "update low_priority `odd` o set o.day = at, o.at = '2026-01-01 10:00:00.5', d = 10 / 3, f = 1 / 3, bits = b'101' # it's",
      'update odd set n = 18446744073709551615 - id, mood = "ok", raw = 0x00ff, doc = json_object("a", 1.5), t = day where id--1 = 2',
      'update odd a, (select max(id) as last from odd) b set id2 = 249999 / 100000, at = day + interval 1 day where a.id = b.last',
      'update (select 1 as one) b right join odd on odd.id = b.one set id2 = 10 * id + one',
      "insert odd set id = 0, n = '7', at = '2026-07-01', mood = default",
      'insert into odd () values ()',
      'insert into odd (id, d) value (null, 2 / 3), (null, 1e-3)',
      'insert into odd (id2, n) select 11, 2.5 union all select 12, 1 on duplicate key update n = n - values(n)',
      "update odd set 2fa = case id when 1 then 2 else 3 end, mood = if(id = 1, 'sad', null)",
      "update odd set 2fa = '1' where 2fa = '0'",
      'insert into odd (id) values (1) on duplicate key update version = version()',
      'delete odd.* from odd left join odd b on b.id = odd.id + 1 where b.id is null',
    ],
  },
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

describe.each(databases)('a pasted statement on $name', ({ syntax, create }) => {
  const schema = `create table fees (id integer primary key, code varchar(9), price decimal(8, 2));
    insert into fees values (1, '1.10', 1.5), (2, '1.1', 20), (3, '1.10', 1.5)`;

  it('computes and compares with a numeral given as text, and keeps its spelling in a code', async () => {
    const shop = await create(schema);
    const engine = await bareEngine(shop.settings);
    const sql = `update fees set price = round(price * :factor, 2) where code = :code and price * 2 < :most
      and id in (select id from (select id from fees order by id limit :count) as early)`;
    const factor = syntax === 'sqlite' ? '1.50' : '1.15';
    await engine.run(pasted(sql), { factor, code: '1.10', most: '50.50', count: '2' });
    const prices = async () => (await shop.query('select * from fees order by id')).map(({ price }) => Number(price));
    expect(await prices()).toEqual([syntax === 'sqlite' ? 2.25 : 1.73, 20, 1.5]);
    await engine.run(pasted('delete from fees where price * 2 <= :most'), { most: '10.50' });
    expect(await prices()).toEqual([20]);
  });

  if (syntax === 'postgres') {
    it('shows the parameter that needs a type', async () => {
      const engine = await bareEngine((await create(schema)).settings);
      const run = engine.run(pasted('delete from fees where id = :id and :code is null'), { id: 1, code: 'a' });
      await expect(run).rejects.toThrow('as in :code::text (line 1, column 37');
    });
  }

  if (syntax === 'mysql') {
    it('keeps a stamp that an update on a conflict sets to itself', async () => {
      const stamp = "; alter table fees add at datetime default '2020-01-01' on update current_timestamp";
      const shop = await create(schema + stamp);
      const engine = await bareEngine(shop.settings);
      await engine.run(pasted('insert into fees (id) values (2) on duplicate key update id = id, price = 7, at = at'));
      const rows = await shop.query('select price, at from fees where id = 2');
      expect(rows).toEqual([{ price: '7.00', at: '2020-01-01 00:00:00' }]);
    });
  }
});
