import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { wrapWorkerParts } from '../../../src/runtime/test-seam.js';
import { overriding } from '../../support/overriding.js';
import { dialects, moveOrders, newAddress, oldAddress, useProject } from '../../support/project.js';

const buyer = { buyer: { from: 'shop.customers', match: { id: 'customer_id' } } };

describe.each(dialects)('selections on %s', (target) => {
  const project = useProject({ target, orders: 6 });
  let lookUps = 0;
  wrapWorkerParts(({ connections }, directory) => {
    const table: typeof connections.table = async (ref) => {
      const real = await connections.table(ref);
      return overriding(real, {
        find(...query) {
          lookUps += 1;
          return real.find(...query);
        },
      });
    };
    return directory === project.directory ? { connections: overriding(connections, { table }) } : {};
  });
  const finish = (job: Job, params = {}) => project.client.run(job, { id: project.newId(), yes: true, params });
  const preview = (job: Job) => project.client.run(job, { dryRun: true });

  it("read an order's customer in the filter, a template and a correction", async () => {
    await project.shop.exec('update orders set customer_id = 99 where id = 6');
    const { id, counts } = await finish({
      select: { from: 'shop.orders', with: buyer, where: "buyer.name like 'ACME%'" },
      update: { set: { address: '{{ buyer.address }}' } },
    });
    expect(counts.done).toBe(5);
    expect(await project.shop.ids("address = '6 South Quay'")).toEqual([2, 4]);
    await project.accept(await project.client.amend(id, { exclude: "buyer.tier = 'plain'" }));
    expect(await project.shop.ids(`address <> '${oldAddress}'`)).toEqual([1, 3, 5]);
  });

  it('look customers up by the page, not by the row', async () => {
    await project.shop.reset(2000);
    lookUps = 0;
    const select = { from: 'shop.orders', with: buyer, where: "buyer.tier = 'gold'" };
    expect((await project.client.run({ ...moveOrders, select }, { id: project.newId() })).total).toBe(1000);
    expect(lookUps).toBe(3);
  });

  it('take what an earlier run left done, as it now is', async () => {
    const first = await finish(moveOrders);
    await project.client.undo(first.id, { where: 'id = 2', yes: true });
    await finish({ select: { run: first.id, where: 'id < 5' }, update: { set: { note: 'Now at {{ address }}' } } });
    expect(await project.shop.ids(`note = 'Now at ${newAddress}'`)).toEqual([1, 3, 4]);
  });

  it('make one item of each group, also across pages', async () => {
    const { client, shop } = project;
    await shop.reset(121);
    const { id, total } = await finish({
      select: { ...moveOrders.select, with: buyer, groupBy: 'customer_id' },
      update: { target: 'shop.customers', set: { tier: '{{ buyer.tier }}: {{ items.size }} orders' } },
    });
    const tiers = async () => (await shop.query('select tier from customers order by id')).map(({ tier }) => tier);
    expect(total).toBe(2);
    expect(await tiers()).toEqual(['gold: 61 orders', 'plain: 60 orders', 'plain']);
    await expect(client.amend(id, { include: 'customer_id = 3' })).rejects.toThrow(/cannot be widened/);
    await client.undo(id, { yes: true });
    expect(await tiers()).toEqual(['gold', 'plain', 'plain']);
  });

  it('skip an item whose target has no row', async () => {
    const ended = await finish({
      select: { from: 'shop.orders', where: 'id in (3, 4)' },
      update: { target: 'shop.customers', set: { tier: '{{ status }}' } },
    });
    expect(ended).toMatchObject({ clean: false, counts: { done: 1, skipped: 1 } });
    expect(ended.report.lists[0]?.first).toMatchObject([{ key: '4', reason: 'no_match' }]);
    expect(await project.shop.query("select id from customers where tier = 'cancelled'")).toEqual([{ id: 3 }]);
  });

  it('treat a parameter as a value, never as SQL or a template', async () => {
    const job = {
      params: { who: 'ACME', note: 'default' },
      select: { from: 'shop.orders', where: 'customer = :who' },
      update: { set: { note: '{{ params.note }}' } },
    };
    expect(await finish(job, { who: "x' or '1' = '1" })).toMatchObject({ state: 'completed', clean: true, total: 0 });
    await finish(job, { who: 'Globex', note: '{{ id }}' });
    expect(await project.shop.ids("note = '{{ id }}'")).toEqual([7, 8, 9, 10]);
    expect(await project.shop.writeCount()).toBe(4);
  });

  it('are previewed with exact sums by a dry run, which leaves no run and writes nothing', async () => {
    const runs = await project.client.runs();
    const update = { set: { price: '{{ price | times: 1.1 }}' } };
    const view = await preview({ ...moveOrders, update, preview: { sum: ['price'] } });
    expect(view).toMatchObject({ total: 6, awaiting: null, report: { choices: [] } });
    expect(view.report.facts).toContain('Sum of price: 21, afterwards 23.1');
    expect(view.report.lists[0]?.first[2]).toMatchObject({ key: '3', before: { price: 3 }, after: { price: 3.3 } });
    expect(await project.client.runs()).toEqual(runs);
    await expect(project.temporal.workflow.getHandle(view.id).describe()).rejects.toThrow(/not found/);
    expect(await project.shop.writes()).toEqual([]);
  });

  it.each([
    ['expect.max is 5, but the selection has 6 items.', { expect: { max: 5 } }],
    ['expect.min is 7, but the selection has 6 items.', { expect: { min: 7 } }],
    ['expect.min is 1,', { expect: { min: 1 }, select: { from: 'shop.orders', where: 'id < 0' } }],
    ['which is no number', { preview: { sum: ['status'] } }],
    [
      'would both change one row',
      { update: { target: 'shop.customers', match: { id: 'customer_id' }, set: { tier: 'x' } } },
    ],
    [
      'Several rows of',
      { select: { ...moveOrders.select, with: { twin: { from: 'shop.orders', match: { status: 'status' } } } } },
    ],
  ])('fail before any write with "%s"', async (cause, part) => {
    const failed = await finish({ ...moveOrders, ...part });
    expect(failed).toMatchObject({ state: 'failed', clean: false, cause: expect.stringContaining(cause) });
    await expect(project.client.say(failed.id, 'undo')).rejects.toMatchObject({ code: 'refused' });
    expect(await project.shop.writes()).toEqual([]);
  });
});
