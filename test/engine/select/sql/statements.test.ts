import { describe, expect, it } from 'vitest';
import { Superseded } from '../../../../src/actions/attempt.js';
import { messageOf } from '../../../../src/domain/errors.js';
import { totalOf } from '../../../../src/domain/run/item.js';
import { select } from '../../../../src/engine/select/select.js';
import { bareEngine, pasted } from './bare-engine.js';
import { databases } from './databases.js';

const schema = `
  create table stock (id integer primary key, n integer, status varchar(10), note varchar(40));
  insert into stock values (1, 10, 'open', null), (2, 20, 'open', null), (3, 30, 'held', null), (4, 40, 'open', null);
  create table moves (id integer primary key, stock_id integer, amount integer, foreign key (stock_id) references stock (id));
  insert into moves values (1, 1, 5), (2, 1, 6), (3, 2, 7);
  create table loose (word varchar(10)); create view open_stock as select * from stock`;

// MariaDB stands for MySQL here, since nothing below depends on what differs between them.
describe.each(databases.filter(({ name }) => name !== 'MySQL'))('on $name', ({ syntax, create }) => {
  async function setUp(more = '') {
    const shop = await create(schema + more);
    const column = async (name: string) =>
      (await shop.query('select * from stock order by id')).map((row) => row[name]);
    return { shop, column, engine: await bareEngine(shop.settings) };
  }
  const joinedUpdate = (set: string) =>
    syntax === 'mysql'
      ? `update stock s join moves m on m.stock_id = s.id set ${set}`
      : `update stock as s set ${set} from moves m where m.stock_id = s.id`;

  describe('a pasted statement', () => {
    it("loses nobody's edit of what it read, and takes corrections on the table's columns", async () => {
      const { shop, engine, column } = await setUp();
      const sql = "update stock set note = cast(n + :step as char(2)) where status <> ':step'";
      const { id, report } = await engine.preview(pasted(sql), { step: 1 });
      expect(report.facts).toContain(`SQL: ${sql}`);
      await shop.exec("update stock set n = 11 where id = 1; update stock set status = 'gone' where id = 2");
      expect((await engine.approve(id)).counts).toMatchObject({ skipped: 2, done: 2 });
      expect(await column('note')).toEqual([null, null, '31', '41']);
      await engine.correct(id, { exclude: "status = 'held'", set: { n: '{{ n | times: 2 }}' } });
      expect([await column('note'), await column('n')]).toEqual([
        [null, null, null, '41'],
        [11, 20, 30, 80],
      ]);
      await expect(engine.correct(id, { where: 'id = 3' })).rejects.toThrow('cannot be widened');
      await shop.exec('insert into stock (id, n) values (9, 90)');
      await engine.correct(id, { include: 'id >= 3' });
      expect(await column('n')).toEqual([11, 20, 60, 80, 90]);
    });

    it('updates on a conflict only a row that is still as it was read', async () => {
      const { shop, engine, column } = await setUp();
      const onConflict =
        syntax === 'mysql'
          ? 'duplicate key update n = n + values(n)'
          : 'conflict (id) do update set n = stock.n + excluded.n';
      const { id } = await engine.preview(
        pasted(`insert into stock (id, n) values (1, 1), (2, 1), (5, 1), (6, 1) on ${onConflict}`),
      );
      await shop.exec('update stock set n = 100 where id = 1; insert into stock (id, n) values (5, 50)');
      expect((await engine.approve(id)).counts).toMatchObject({ skipped: 2, done: 2 });
      expect(await column('n')).toEqual([100, 21, 30, 40, 50, 1]);
    });

    it('calls out a missing WHERE, and cascades only when told', async () => {
      const { shop, engine } = await setUp();
      const before = [await shop.dump('stock'), await shop.dump('moves')];
      const { preview, counts } = await engine.preview(pasted('delete from stock'));
      expect(preview?.warnings.join()).toMatch(/no WHERE, so it deletes every row of shop\.(\w+\.)?stock\./);
      expect(counts).toMatchObject({ failed: 2, pending: 2 });
      const { id, clean } = await engine.run(pasted('delete from stock where id < 3', true));
      expect([clean, await shop.dump('moves')]).toEqual([true, []]);
      await engine.undo(id);
      expect([await shop.dump('stock'), await shop.dump('moves')]).toEqual(before);
    });

    it('is refused by name, and changes nothing', async () => {
      const { shop, engine } = await setUp();
      const before = await shop.dump('stock');
      const refusals: [sql: string, cause: string | RegExp][] = [
        [' -- nothing\n;', 'no statement'],
        ['update stock set n = 1;\ndelete from stock', /Several statements.*line 2, column 1/],
        ['begin; update stock set n = 1; rollback', 'ROLLBACK is refused'],
        ['begin; update stock set n = 1; -- commit', 'no COMMIT'],
        ['alter table stock add x integer', 'ALTER is DDL'],
        ['truncate stock', 'TRUNCATE is refused'],
        ['replace into stock (id) values (1)', 'REPLACE is refused'],
        ['with one as (select 1) select * from one', 'select.sql'],
        ['update stock set id = id + 10', 'change of a key'],
        ["update loose set word = 'x'", 'table with no key'],
        ['delete from open_stock', /view/],
        [joinedUpdate('n = m.amount'), 'gives a row two values is refused: n of row 1 would be both'],
        ['delete from stock returning id', 'RETURNING is refused'],
        ['with gone as (delete from moves returning id) delete from stock', 'DELETE inside a WITH'],
        ['with stock as (select 1 as id) update stock set n = 1', 'name of the changed table'],
        ["update stock set note = 'open", /never closed.*column 25/],
        ['update stock set n = 1 where id = 1) or (1 = 1', 'closes no bracket'],
        ['update stock set n = :n', 'parameter n has no value'],
        ['update stock\n   set n = 1\n where staus = 1', /staus.*\(line 3, column 8, at: staus = 1\)/],
        ['update stock set nn = 1', /nn.*column 18/],
        ['update stok set n = 1', /stok.*column 8/],
        ['update stock set n = count(*)', /aggregate|group function/],
        ['insert into stock (id, n) values (9)', /value|expression/],
        [
          `insert into stock (id) values (1) on ${syntax === 'mysql' ? 'duplicate key update n = values(n)' : 'conflict (id) do update set n = excluded.n'}`,
          'leaves to its default',
        ],
        ['update stock set n = 1 where', /syntax|incomplete/],
      ];
      for (const [sql, cause] of refusals) {
        expect.soft(await engine.run(pasted(sql)).then((view) => view.cause, messageOf), sql).toMatch(cause);
      }
      expect(await shop.dump('stock')).toEqual(before);
    });

    it("is bound by the connection's guards", async () => {
      const { engine } = await setUp();
      const refusal = (guards: object, sql: string) => {
        Object.assign(engine.settings, guards);
        return engine.create(pasted(sql)).then(() => 'taken', messageOf);
      };
      expect(await refusal({ writable: ['note'] }, "update stock set note = 'x'")).toBe('taken');
      expect(await refusal({}, 'update stock set n = 1')).toMatch('does not list n as writable');
      expect(await refusal({}, 'delete from moves')).toMatch('allow');
      expect(await refusal({}, 'insert into stock (id) values (9)')).toMatch('allow');
      expect(await refusal({ readOnly: true }, "update stock set note = 'x'")).toMatch('readOnly');
      expect(await refusal({ sql: false }, "update stock set note = 'x'")).toMatch('`sql: true`');
    });
  });

  describe('select.sql', () => {
    const totals = 'select stock_id as id, sum(amount) as total from moves where amount > :least group by stock_id';
    const update = { target: 'shop.stock', set: { n: '{{ total }}' } };

    it('takes `where` and `with`, and corrections on its columns, also those that widen', async () => {
      const { engine, column } = await setUp();
      const lookups = { own: { from: 'shop.stock', match: { id: 'id' } } };
      const query = { via: 'shop', sql: totals, key: 'id', with: lookups, where: 'own.n = 10' };
      const { id, report } = await engine.preview({ select: query, update }, { least: '0' });
      expect(report.facts.join()).toContain('anything else that the query read is not seen');
      await engine.approve(id);
      expect(await column('n')).toEqual([11, 20, 30, 40]);
      await engine.correct(id, { include: 'total = 7', exclude: 'total > 10' });
      expect(await column('n')).toEqual([10, 7, 30, 40]);
    });

    it('groups, and refuses a key that is null or repeated', async () => {
      const { engine, column } = await setUp();
      const job = (sql: string, more = {}) => ({ select: { via: 'shop', sql, key: 'id', ...more }, update });
      const grouped = job('select * from moves', { groupBy: 'stock_id' });
      await engine.run({ ...grouped, update: { ...update, set: { n: '{{ items.size }}' } } });
      expect(await column('n')).toEqual([2, 1, 30, 40]);
      expect((await engine.run(job('select stock_id as id, 1 as total from moves'))).cause).toMatch('gives it twice');
      expect((await engine.run(job('select null as id, 1 as total'))).cause).toMatch('is null');
      await expect(engine.run(job('select id, id from moves'))).rejects.toThrow(/two columns named|Duplicate column/);
    });
  });

  it('a freeze that is cut off keeps nothing of the first execution', async () => {
    const rows = Array.from({ length: 60 }, (_, index) => `(${index + 10}, 0)`);
    const { shop, engine, column } = await setUp(`; insert into stock (id, n) values ${rows}`);
    const id = await engine.create(pasted('update stock set n = (select max(amount) from moves) where n = 0'));
    const frozen = async () => totalOf((await engine.context.ledger.read(id).load()).counts);
    const heartbeat = async () => {
      if ((await frozen()) > 0) throw new Superseded();
    };
    await expect(select({ ...engine.context, heartbeat }, id)).rejects.toThrow(Superseded);
    expect(await frozen()).toBeGreaterThan(0);
    await shop.exec('update moves set amount = 99; delete from stock where id = 10');
    expect((await engine.drive(id)).total).toBe(59);
    expect((await engine.approve(id)).clean).toBe(true);
    expect((await column('n')).slice(4)).toEqual(Array(59).fill(99));
  });
});
