import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { hasPostgres } from '../../support/postgres.js';
import { moveOrders, range, useProject } from '../../support/project.js';

describe.runIf(hasPostgres)('on PostgreSQL', () => {
  const project = useProject({ target: 'postgres', ledger: 'sqlite', orders: 3 });
  const finish = (job: Job) => project.client.run(job, { id: project.newId(), yes: true });

  it('a row that row security hides is not called deleted, and its write still counts', async () => {
    const { client, shop } = project;
    await shop.exec(`create role clerk login; grant all on orders, writes, writes_number_seq to clerk;
      alter table orders enable row level security; create policy shown on orders using (note is null)`);
    project.configure({ shop: { url: shop.location.replace('postgres@', 'clerk@') } });
    const { id, awaiting } = await client.run(moveOrders, { id: project.newId() });
    await shop.exec("update orders set note = 'secret' where id = 1");
    await client.approve(id, { digest: awaiting?.digest ?? '' });
    await client.wait(id);
    await shop.exec("update orders set note = 'secret' where id = 2");
    const hidden = 'the row is hidden by row security, or gone';
    const proposal = await client.undo(id);
    expect((await client.itemPage(id, { change: 'conflict' })).items).toMatchObject([{ key: '2', reason: hidden }]);
    expect(await project.accept(proposal)).toMatchObject({ clean: false, live: 1, owed: { undo: 1 } });
    expect(await shop.moved()).toEqual([2]);
    expect((await client.itemPage(id, { state: 'conflict' })).items).toMatchObject([{ key: '2', reason: hidden }]);
    expect((await client.journal(id, '1'))[0]).toMatchObject({ event: 'skipped', note: hidden });

    await shop.exec('update orders set note = null');
    expect(await client.undo(id, { yes: true })).toMatchObject({ live: 0 });
    expect(await shop.moved()).toEqual([]);
  });

  it('two addresses of one database name the same rows', async () => {
    const { client, shop } = project;
    const url = shop.location.replace('127.0.0.1', 'localhost');
    project.configure({ connections: { alias: { type: 'postgres', url } } });
    const add = (connection: string): Job => ({
      select: { from: `${connection}.orders`, where: 'id = 1' },
      update: { set: { price: '{{ price | plus: 10 }}' } },
    });
    const hold = project.hold(1, 'committed');
    const first = await project.start(add('shop'));
    await hold.reached();
    const second = await finish(add('alias'));
    expect(second.preview?.warnings).toEqual([expect.stringContaining(first)]);
    // The second run had to settle the first one's open write before it could write that row.
    expect((await client.journal(first, '1')).at(-1)).toMatchObject({ event: 'done', inferred: true });
    hold.release();
    await client.wait(first);
    expect(await shop.ids('price = 21')).toEqual([1]);

    await client.undo(second.id, { yes: true });
    project.configure({ shop: { url } });
    expect(await client.undo(first, { yes: true })).toMatchObject({ clean: true });
    expect(await shop.ids('price <> id')).toEqual([]);
  });

  describe.each(['immediate', 'deferred'])('rows swap a unique value that is deferrable initially %s', (initially) => {
    const seats = async () => (await project.shop.query('select seat from guests order by id')).map(({ seat }) => seat);
    const create = (count: number) =>
      project.shop.exec(`drop table if exists guests;
        create table guests (id integer primary key, seat integer unique deferrable initially ${initially}, wish integer);
        insert into guests select id, id, id + id % 2 * 2 - 1 from generate_series(1, ${count}) as id`);
    const swap = (batch: number): Job => ({
      select: { from: 'shop.guests', all: true },
      update: { set: { seat: '{{ wish }}' } },
      pace: { batch },
    });

    it('in a batch, and swap it back', async () => {
      await create(6);
      const { id, clean } = await finish(swap(4));
      expect([clean, await seats()]).toEqual([true, [2, 1, 4, 3, 6, 5]]);
      expect(await project.client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 6 } });
      expect(await seats()).toEqual(range(1, 6));
    });

    it('beside a row that is unchanged and one that is refused', async () => {
      await create(6);
      await project.shop.exec('insert into guests values (7, 7, 7), (8, 8, 9), (9, 9, 9)');
      const { id, counts } = await finish(swap(10));
      expect(counts).toMatchObject({ done: 6, unchanged: 2, failed: 1 });
      expect(await seats()).toEqual([2, 1, 4, 3, 6, 5, 7, 8, 9]);
      await project.client.undo(id, { yes: true });
      expect(await seats()).toEqual(range(1, 9));
    });
  });
});
