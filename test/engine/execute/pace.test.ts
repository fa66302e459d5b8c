import { describe, expect, it } from 'vitest';
import { moveOrders, range, until, useProject } from '../../support/project.js';

describe('pace and policy', () => {
  const project = useProject({ orders: 6 });

  it.each([
    ['one at a time', 6],
    ['in slices', 150],
  ])('pauses after a trial and shows it, with items %s', async (_, orders) => {
    const { client, shop } = project;
    await shop.reset(orders);
    const paused = await client.run({ ...moveOrders, pace: { trial: 2 } }, { id: project.newId(), yes: true });
    expect(paused.report.headline).toBe(`Paused after the trial: 2 of ${orders} done.`);
    expect(paused.report.lists[0]).toMatchObject({ title: 'Done', first: [{ key: '1' }, { key: '2' }] });
    expect(await shop.writes()).toEqual([1, 2]);
    await client.resume(paused.id);
    expect(await client.wait(paused.id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual(range(1, orders));
  });

  it.each([
    [6, 8],
    [120, 150],
  ])('writes %i items no faster than %i a second', async (orders, perSecond) => {
    const { client, shop } = project;
    await shop.reset(orders);
    await shop.exec(`drop table if exists times; create table times (ms real);
      create trigger clock after update on orders begin insert into times values (unixepoch('subsec') * 1000); end`);
    const hold = project.hold(1);
    const id = await project.start({ ...moveOrders, pace: { perSecond } });
    await hold.reached();
    const began = Date.now();
    hold.release();
    await client.wait(id);
    const times = await shop.query<{ ms: number }>('select ms from times');
    expect(times).toHaveLength(orders);
    expect(times.filter(({ ms }, index) => ms - began < (index * 1000) / perSecond - 15)).toEqual([]);
  });

  it('answers a message in the middle of a long gap between two items', async () => {
    const { client, shop } = project;
    const hold = project.hold(1, 'committed');
    const id = await project.start({ ...moveOrders, pace: { perSecond: 0.001 } });
    await hold.reached();
    hold.release();
    await until(async () => {
      const { events } = await project.temporal.workflow.getHandle(id).fetchHistory();
      return events?.some((event) => event.timerStartedEventAttributes);
    });
    expect(await client.amend(id, { exclude: 'id = 1' })).toMatchObject({ proposal: { impact: { undo: 1 } } });
    expect(await client.abort(id)).toMatchObject({ state: 'aborted' });
    expect(await shop.writes()).toEqual([1]);
  });

  it('gives a short run no notice, and a longer one the notice and its time left', async () => {
    const { client } = project;
    expect(await client.run(moveOrders, { dryRun: true })).toMatchObject({ policy: 'instant', notice: null });

    await project.shop.reset(80);
    const preview = await client.run(moveOrders, { dryRun: true });
    expect(preview).toMatchObject({ policy: 'reporting', notice: expect.stringMatching(/You can interrupt/) });
    expect(preview.report.facts).toContain(preview.notice);
    await project.interruptAt(4, async (id) => {
      const running = await client.status(id);
      expect(running).toMatchObject({ state: 'running', counts: { done: 3 }, remaining: 77 });
      expect(running.timeLeftMs).toBeGreaterThan(0);
      await expect(client.wait(id, { timeoutMs: 30 })).rejects.toMatchObject({ code: 'timeout' });
      await client.say(id, 'enough');
    });
  });
});
