import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { forTest } from '../../connectors/open-effect.js';
import { dialects, useProject } from '../../support/project.js';
import { startRestServer } from '../../support/rest-server.js';

const buyer = { buyer: { from: 'shop.customers', match: { id: 'customer_id' } } };
const set = { note: 'x' };

describe.each(dialects)('a row that leaves the filter on %s', (target) => {
  const project = useProject({ target, orders: 4 });

  /** Previews the job, lets someone else act, and approves it. */
  async function runAfter(job: Job, change: string | (() => unknown)) {
    const { client, shop } = project;
    const { id, awaiting } = await client.run(job, { id: project.newId() });
    await (typeof change === 'string' ? shop.exec(change) : change());
    await client.approve(id, { digest: awaiting?.digest ?? '' });
    const { state } = await client.wait(id);
    expect(state).toBe('completed');
    const { items } = await client.itemPage(id, { state: 'skipped' });
    return items.map(({ key, reason }) => `${key} ${reason}`);
  }
  const noted = () => project.shop.ids("note = 'x'");

  it('through a lookup is not written, whatever happens to columns that the job does not read', async () => {
    const select = { from: 'shop.orders', with: buyer, where: "buyer.name like 'ACME%'" };
    const change = `update customers set name = 'Sold' where id = 2;
      alter table customers drop column tier; alter table orders drop column region`;
    expect(await runAfter({ select, update: { set } }, change)).toEqual(['2 drifted', '4 drifted']);
    expect(await noted()).toEqual([1, 3]);
  });

  it('through its source is not written to its target', async () => {
    await project.shop.exec(`drop table if exists wishes; create table wishes (id integer primary key, order_id integer, state text);
      insert into wishes values (11, 1, 'new'), (12, 2, 'new'), (13, 3, 'new'), (14, 4, 'new')`);
    const job = {
      select: { from: 'shop.wishes', where: "state = 'new'" },
      update: { target: 'shop.orders', match: { id: 'order_id' }, set },
      pace: { batch: 4 },
    };
    const change = `update wishes set state = 'withdrawn' where id = 11; delete from wishes where id = 12;
      update wishes set order_id = 5 where id = 13`;
    expect(await runAfter(job, change)).toEqual(['11 drifted', '12 drifted', '13 drifted']);
    expect(await noted()).toEqual([4]);
  });

  it('through a view is not written, also if it leaves just before its lock', async () => {
    const { shop } = project;
    await shop.exec("create view open_orders as select id from orders where status = 'open' and id <= 4");
    const job: Job = {
      select: { from: 'shop.open_orders', key: 'id', all: true },
      update: { target: 'shop.orders', set },
    };
    const ended = await project.interruptAt(2, () => shop.exec("update orders set status = 'sent' where id = 2"), job);
    await shop.exec('drop view open_orders');
    expect(ended.report.lists[0]?.first).toMatchObject([{ key: '2', reason: 'drifted' }]);
    expect(await noted()).toEqual([1, 4]);
    await project.client.undo(ended.id, { yes: true });
    expect(await noted()).toEqual([]);
  });

  it('with the last member of its group is not written', async () => {
    const job = {
      select: { from: 'shop.orders', where: 'id <= 4 and note is null', groupBy: 'customer_id' },
      update: { target: 'shop.customers', set: { tier: 'x' } },
    };
    expect(await runAfter(job, "update orders set note = 'seen' where id in (1, 2, 4)")).toEqual(['2 drifted']);
    expect(await project.shop.query("select id from customers where tier = 'x'")).toEqual([{ id: 1 }]);
  });

  it('through a REST resource is not written', async () => {
    const server = await forTest(startRestServer([1, 2].map((id) => ({ id, tier: 'gold' }))));
    project.configure({
      connections: { crm: { ...server.connection, resources: { things: { path: '/things', pagination: 'link' } } } },
    });
    const select = {
      from: 'shop.orders',
      with: { buyer: { ...buyer.buyer, from: 'crm.things' } },
      where: "buyer.tier = 'gold'",
    };
    expect(await runAfter({ select, update: { set } }, () => server.edit(1, { tier: 'plain' }))).toEqual([
      '1 drifted',
      '3 drifted',
    ]);
    expect(await noted()).toEqual([2, 4]);
  });

  it("only by the run's own write to a row that it looks up is written", async () => {
    const select = {
      from: 'shop.orders',
      with: { parent: { ...buyer.buyer, from: 'shop.orders' } },
      where: 'id <= 4 and parent.note is null',
    };
    expect(await runAfter({ select, update: { set } }, () => {})).toEqual([]);
    expect(await noted()).toEqual([1, 2, 3, 4]);
  });
});
