import { describe, expect, test } from 'vitest';
import type { JobInput } from '../../../src/domain/run/job.js';
import { bareEngine, pasted } from '../../engine/select/sql/bare-engine.js';
import { type Flavour, flavours } from '../../support/mysql.js';
import { mysqlTarget } from '../sql/targets.js';

const long = '2020-02-02 02:02:02';
const schema = `set sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO';
  create table users (id integer auto_increment primary key, name varchar(9), born date, plan enum('free', 'paid'),
    settings json, loud varchar(9) as (upper(name)), edited timestamp(6) default '${long}' on update now(6));
  create table devices (id integer primary key, user integer, seen datetime default '${long}' on update now(),
    foreign key (user) references users (id) on delete set null);
  insert into users (id, name, born, plan, settings) values (0, 'root', '0000-00-00', 'wrong', '{"ui": {"theme": "light"}, "n": 9007199254740993}'),
    (1, 'ada', '1990-02-31', 'free', '{"ui": {"theme": "Light"}}'), (2, 'bo', '1990-00-00', 'free', null);
  insert into devices (id, user) values (1, 0), (2, 1)`;

async function setUp(flavour: Flavour, more = '') {
  const { url, query } = await mysqlTarget(flavour, schema + more);
  const engine = await bareEngine({ type: 'mysql', url });
  const dump = async () => [
    await query('select * from users order by id'),
    await query('select * from devices order by id'),
  ];
  const stamped = async () =>
    (await query(`select id from users where edited > '${long}' order by id`)).map(({ id }) => id);
  return { engine, query, dump, stamped, original: await dump() };
}

const setting = (set: Record<string, string>, where = 'id >= 0'): JobInput => ({
  select: { from: 'shop.users', where },
  update: { set },
});

describe.each(flavours)('runs on %s', (flavour) => {
  test.each([1, 10])('stamp rows as an UPDATE does, and undo gives each back whole (batch %s)', async (batch) => {
    const { engine, dump, stamped, original } = await setUp(flavour);
    const first = await engine.run({ ...setting({ name: 'x', born: '2000-01-01', plan: 'paid' }), pace: { batch } });
    expect(await stamped()).toEqual([0, 1, 2]);
    const second = await engine.run({
      ...pasted('update users set name = concat(name, id) where id > 0'),
      pace: { batch },
    });
    expect([first, second]).toMatchObject([
      { clean: true, live: 3 },
      { clean: true, live: 2 },
    ]);
    for (const { id } of [second, first]) expect(await engine.undo(id)).toMatchObject({ clean: true, live: 0 });
    expect(await dump()).toEqual(original);
  });

  test("set no stamp back past someone else's edit", async () => {
    const { engine, query, stamped } = await setUp(flavour);
    const { id } = await engine.run(setting({ name: 'x' }));
    await query("update users set plan = 'paid' where id = 1; update users set edited = '2030-01-01' where id = 2");
    expect(await engine.undo(id)).toMatchObject({ clean: true, live: 0 });
    expect(await stamped()).toEqual([1, 2]);
    expect(await query('select name, plan from users where id = 1')).toEqual([{ name: 'ada', plan: 'paid' }]);
  });

  test('put deleted rows back with their odd values, and their references with the stamps that they had', async () => {
    const { engine, query, dump, original } = await setUp(flavour);
    const { id, ...ended } = await engine.run(pasted('delete from users', true));
    expect(ended).toMatchObject({ clean: true, live: 3 });
    expect(await query('select user from devices')).toEqual([{ user: null }, { user: null }]);
    expect(await engine.undo(id)).toMatchObject({ clean: true, live: 0 });
    expect(await dump()).toEqual(original);
  });

  test('take 0 and null in a counted column for the next number, as an INSERT does', async () => {
    const { engine, query, dump, original } = await setUp(flavour);
    const { id, ...ended } = await engine.run(
      pasted("insert into users (id, name) values (0, 'a'), (null, 'b'), (0, 'c')"),
    );
    expect(ended).toMatchObject({ clean: true, live: 3 });
    expect(await query('select name from users where id > 2 order by id')).toEqual([
      { name: 'a' },
      { name: 'b' },
      { name: 'c' },
    ]);
    await engine.undo(id);
    expect(await dump()).toEqual(original);
  });

  test('select and set by a path in JSON', async () => {
    const { engine, query, dump, original } = await setUp(flavour);
    const { id, ...ended } = await engine.run(setting({ 'settings.ui.theme': 'dark' }, "settings.ui.theme = 'light'"));
    expect(ended).toMatchObject({ clean: true, live: 1 });
    const [changed] = await query('select concat(settings) as text from users where id = 0');
    expect(changed?.text).toMatch(/^(?=.*"n": 9007199254740993).*"ui": \{"theme": "dark"\}/);
    await engine.undo(id);
    expect(await dump()).toEqual(original);
  });

  test('refuse a table without transactions by name, and a statement that strict mode would', async () => {
    const { engine, dump, original } = await setUp(
      flavour,
      '; create table old (id integer primary key, n integer) engine = MyISAM',
    );
    const jobs: JobInput[] = [
      { select: { from: 'shop.old', all: true }, update: { set: { n: 1 } } },
      { select: { from: 'shop.old', all: true }, delete: {} },
      { select: { one: true }, insert: { into: 'shop.old', values: { id: 1 } } },
      pasted('update old set n = 1'),
    ];
    for (const job of jobs)
      await expect(engine.run(job)).rejects.toThrow('shop.old uses the engine MyISAM, which has no transactions');
    expect(await engine.run(pasted('delete from users where name = 0', true))).toMatchObject({
      state: 'failed',
      cause: expect.stringContaining('Truncated incorrect'),
    });
    expect(await dump()).toEqual(original);
  });
});
