import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { type Dialect, dialects, moveOrders, newAddress, range, useProject } from '../../support/project.js';

interface Exact {
  schema: string;
  set: NonNullable<Job['update']>['set'];
  /** Reads every value in a form that shows any difference. */
  dump: string;
}

const exact: Record<Dialect, Exact> = {
  sqlite: {
    schema: `create table "odd things" ("part no" text, lot integer, words text, big integer, ratio real, raw blob,
        loose, primary key ("part no", lot));
      insert into "odd things" values
        ('a', 1, null, 9223372036854775807, 0.1 + 0.2, x'00ff', 1),
        ('a', 9007199254740993, '', -9223372036854775808, 1e308, x'', 1.0),
        ('b "c"', 1, 'nul' || char(0) || 'é', 9007199254740993, 9e999, null, '1'),
        ('', 0, cast(x'ff80' as text), null, 5e-324, 'text', x'31')`,
    set: { words: 'new', big: 7, ratio: 2.5, raw: null, loose: 'other' },
    dump: `select typeof(words) || hex(words) as words, quote(big) as big, ratio, quote(raw) as raw, quote(loose) as loose
      from "odd things" order by "part no", lot`,
  },
  postgres: {
    schema: `drop type if exists mood; create type mood as enum ('calm', 'cross');
      create table "odd things" ("part no" uuid, lot bigint, words text, big bigint, ratio float8, raw bytea,
        amount numeric, cents numeric(9, 2), at timestamptz, local timestamp, doc json, docb jsonb, tags text[],
        feeling mood, primary key ("part no", lot));
      insert into "odd things" values
        (gen_random_uuid(), 9007199254740993, null, 9223372036854775807, 0.1::float8 + 0.2, '\\x00ff',
          123456789012345678901234567890.1234567890, 1.10, '2024-03-31 01:59:59.999999+05:45',
          '2024-03-31 02:30:00.000001', '{"b": 1,  "a": 1.0, "a": 2}', '{"n": 12345678901234567890.10}',
          array['a,b', null, 'NULL', ''], 'calm'),
        (gen_random_uuid(), 1, '', -9223372036854775808, '-0', '', 'NaN', null, 'infinity', '0044-03-15 BC', 'null',
          'null', '[0:1]={x,y}', null),
        (gen_random_uuid(), 2, 'é', null, 'NaN', null, 1.500, 0, null, null, null, null, '{}', 'calm'),
        (gen_random_uuid(), 3, ' ', 0, 5e-324, '\\x5c', 0.000, -0.01, '1883-11-18 12:00:00.5-04:56:02', 'epoch', '""',
          '[]', null, 'calm')`,
    set: {
      words: 'new',
      big: 7,
      ratio: 2.5,
      raw: null,
      amount: 3,
      cents: 1.239,
      at: '2030-01-01T00:00:00.123456+02:00',
      local: '2030-01-01 00:00',
      doc: '{ "x": 1 }',
      docb: '{ "y":  2, "x": 1 }',
      tags: '{p, q}',
      feeling: 'cross',
    },
    dump: 'select t::text from "odd things" t order by lot',
  },
};

const shouting: Record<Dialect, string> = {
  sqlite: `create trigger shout after update of address on orders when new.address like '12 %'
    begin update orders set address = upper(new.address) where id = new.id; end`,
  postgres: `create or replace function shout() returns trigger language plpgsql
      as $$ begin new.address = upper(new.address); return new; end $$;
    create trigger shout before update on orders for each row when (new.address like '12 %') execute function shout()`,
};

describe.each(dialects)('undo on %s', (target) => {
  const project = useProject({ target, orders: 6 });
  const finish = (job = moveOrders) => project.client.run(job, { id: project.newId(), yes: true });

  it('proposes first, and restores everything once accepted', async () => {
    const { client, shop } = project;
    const original = await shop.orders();
    const proposal = await client.undo((await finish()).id);
    expect(proposal).toMatchObject({ state: 'paused', proposal: { impact: { undo: 6 } } });
    expect(await shop.moved()).toEqual(range(1, 6));
    expect(await project.accept(proposal)).toMatchObject({ clean: true, counts: { undone: 6, done: 0 } });
    expect(await shop.orders()).toEqual(original);

    expect(await client.undo(proposal.id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 6 } });
    expect(await shop.writes()).toEqual([...range(1, 6), ...range(1, 6).reverse()]);
  });

  it('reads its condition on the original values, and starts no pending item', async () => {
    const { client, shop } = project;
    const { id } = await project.interruptAt(5, 'wait');
    const undone = await client.undo(id, { where: "address like '1 Old%' and id in (2, 3, 6)", yes: true });
    expect(undone).toMatchObject({ state: 'paused', counts: { done: 2, undone: 2, pending: 1, excluded: 1 } });
    expect(await shop.moved()).toEqual([1, 4]);
    await client.resume(id);
    expect(await client.wait(id)).toMatchObject({ clean: true });
    expect(await shop.moved()).toEqual([1, 4, 5]);
  });

  it('can be interrupted, aborted and finished later', async () => {
    const { client, shop } = project;
    const { id } = await finish();
    const hold = project.hold(4);
    const undoing = client.undo(id, { yes: true });
    await hold.reached();
    await client.say(id, 'wait');
    hold.release();
    expect(await undoing).toMatchObject({ state: 'paused', counts: { undone: 2, done: 4 }, remaining: 4 });
    expect(await client.abort(id)).toMatchObject({ state: 'aborted', clean: false });
    expect(await shop.moved()).toEqual(range(1, 4));
    expect(await client.undo(id, { yes: true })).toMatchObject({
      clean: true,
      report: { headline: 'Completed, clean: 6 undone, none left done.', facts: [] },
    });
    expect(await shop.writes()).toEqual([...range(1, 6), ...range(1, 6).reverse()]);
  });

  it("does not accept someone else's correction unseen", async () => {
    const { id } = await finish();
    await (await project.connect('ben')).amend(id, { set: { note: 'x' } });
    expect(await project.client.undo(id, { where: 'id = 1', yes: true })).toMatchObject({ state: 'paused' });
    expect(await project.shop.writeCount()).toBe(6);
  });

  it("replaces one's own undo that is not accepted yet, and nobody else's", async () => {
    const { id } = await finish();
    await project.client.undo(id);
    await project.client.as('ben').undo(id, { where: 'id = 2' });
    await project.accept(await project.client.undo(id, { where: 'id = 1' }));
    expect(await project.shop.moved()).toEqual(range(3, 6));
  });

  it('brings back every value exactly', async () => {
    const { client, shop } = project;
    const { schema, set, dump } = exact[target];
    await shop.exec(schema);
    const original = await shop.query(dump);
    const { id, counts } = await finish({ select: { from: 'shop.odd things', all: true }, update: { set } });
    expect(counts.done).toBe(4);
    expect(await shop.query(`select words from "odd things" where words = 'new' and big = 7`)).toHaveLength(4);
    expect(await client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 4 } });
    expect(await shop.query(dump)).toEqual(original);
  });

  it("does not take a trigger's change of our value for someone's edit", async () => {
    const { client, shop } = project;
    const original = await shop.orders();
    await shop.exec(shouting[target]);
    const { id } = await finish();
    expect((await client.itemPage(id)).items[0]?.after).toEqual({ address: newAddress.toUpperCase() });
    expect(await client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 6 } });
    expect(await shop.orders()).toEqual(original);
  });

  it('fails an item whose previous value a trigger would alter', async () => {
    const { client, shop } = project;
    await shop.exec(`update orders set address = '12 lower lane' where id = 2; ${shouting[target]}`);
    const { id } = await finish();
    const undone = await client.undo(id, { yes: true });
    expect(undone).toMatchObject({ clean: false, counts: { undone: 5, failed: 1 } });
    expect(undone.report.lists[0]?.first[0]?.reason).toMatch(/^not undone: the database would not keep/);
    expect(await shop.ids(`address = '${newAddress.toUpperCase()}'`)).toEqual([2]);
  });

  it('names the rows that someone has edited or deleted since, and leaves them alone', async () => {
    const { client, shop } = project;
    const { id } = await finish();
    await shop.exec(`update orders set address = 'Theirs' where id = 2; delete from orders where id = 3;
      update orders set note = 'another field' where id = 4`);
    const proposal = await client.undo(id);
    const named = [
      { key: '2', reason: expect.stringMatching(/address was changed from .*Harbour.* to .*Theirs/) },
      { key: '3', reason: 'the row was deleted' },
    ];
    expect((await client.itemPage(id, { change: 'conflict' })).items).toMatchObject(named);

    await shop.exec("update orders set address = 'After the proposal' where id = 5");
    const ended = await project.accept(proposal);
    expect(ended).toMatchObject({ state: 'completed', clean: false, counts: { undone: 3, conflict: 3 } });
    expect(ended.report.headline).toMatch(/NOT clean/);
    expect(ended.report.lists[0]?.first).toMatchObject([...named, { key: '5' }]);
    expect(
      await shop.query(
        "select id, address, note from orders where address not like '1 %' or note is not null order by id",
      ),
    ).toEqual([
      { id: 2, address: 'Theirs', note: null },
      { id: 4, address: '1 Old Street', note: 'another field' },
      { id: 5, address: 'After the proposal', note: null },
    ]);
  });

  it('writes nothing to a row that already has the value, and nothing to undo it', async () => {
    const { client, shop } = project;
    await shop.exec(`update orders set address = '${newAddress}' where id = 2; delete from writes`);
    const ended = await finish();
    expect(ended).toMatchObject({ clean: true, counts: { done: 5, unchanged: 1 }, preview: { alreadySet: 1 } });
    await client.undo(ended.id, { yes: true });
    expect(await shop.moved()).toEqual([2]);
    expect(await shop.writes()).not.toContain(2);
  });
});
