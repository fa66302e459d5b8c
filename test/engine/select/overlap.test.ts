import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { dialects, moveOrders, range, useProject } from '../../support/project.js';

const add = (amount: number): Job => ({ ...moveOrders, update: { set: { price: `{{ price | plus: ${amount} }}` } } });

describe.each(dialects)('two runs over the same rows on %s', (target) => {
  const project = useProject({ target, orders: 150 });

  it('are warned of each other in the preview and in a dry run', async () => {
    const { client } = project;
    const open = await client.run(moveOrders, { id: project.newId() });
    const job = { ...add(1), select: { from: 'shop.orders', where: 'id >= 149' } };
    const warning = `Warning: The open run ${open.id} has 2 of these rows too.`;
    const second = await client.run(job, { id: project.newId() });
    expect(second.report.facts.join()).toContain(warning);
    await client.abort(second.id);
    expect((await client.run(job, { dryRun: true })).report.facts.join()).toContain(warning);
    await client.abort(open.id);
    expect((await client.run(job, { dryRun: true })).preview?.warnings).toEqual([]);
  });

  it('lose no update: each row has exactly the changes that are counted as done', async () => {
    const { client, shop } = project;
    const amounts = [1000, 20_000];
    const runs = await Promise.all(amounts.map((amount) => client.run(add(amount), { id: project.newId() })));
    const holds = [project.hold(1), project.hold(2)];
    for (const [index, { id, awaiting }] of runs.entries()) {
      await client.approve(id, { digest: awaiting?.digest ?? '' });
      await holds[index]?.reached();
    }
    project.releaseHolds();

    const expected = new Map(range(1, 154).map((id) => [id, id]));
    for (const [index, { id }] of runs.entries()) {
      const { counts } = await client.wait(id);
      expect(counts.done + counts.skipped).toBe(150);
      for await (const { key } of client.items(id, { state: 'done' })) {
        expected.set(Number(key), (expected.get(Number(key)) ?? 0) + (amounts[index] ?? 0));
      }
    }
    expect((await shop.orders()).map(({ price }) => price)).toEqual([...expected.values()]);
    expect((await shop.writes()).sort((a, b) => a - b)).toEqual(range(1, 150));
  });

  it("settle each other's unreported write before they write its row", async () => {
    const { client, shop } = project;
    await shop.reset(3);
    const hold = project.hold(2, 'committed');
    const first = await project.start(add(1000));
    await hold.reached();
    const second = await client.run(add(20_000), { id: project.newId(), yes: true });
    expect(second).toMatchObject({ clean: true });
    hold.release();
    expect(await client.wait(first)).toMatchObject({ counts: { done: 2, skipped: 1 } });
    expect((await shop.orders()).slice(0, 3).map(({ price }) => price)).toEqual([21_001, 21_002, 20_003]);

    expect(await client.undo(first, { yes: true })).toMatchObject({ counts: { conflict: 2 } });
    await client.undo(second.id, { yes: true });
    expect(await client.undo(first, { yes: true })).toMatchObject({ clean: true });
    expect(await shop.ids('price <> id')).toEqual([]);
  });
});
