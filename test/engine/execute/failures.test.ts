import { renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { type Dialect, dialects, moveOrders, range, useProject } from '../../support/project.js';

function refusing(dialect: Dialect, when: string): string {
  if (dialect === 'postgres') return `alter table orders add constraint on_hold check (not (${when})) not valid`;
  return `create trigger on_hold before update on orders when new.${when} begin select raise(abort, 'on_hold'); end`;
}

const relenting = { sqlite: 'drop trigger on_hold', postgres: 'alter table orders drop constraint on_hold' };

describe.each(dialects)('trouble at a target on %s', (target) => {
  const project = useProject({ target, orders: 6, shop: { lockTimeout: '100ms' } });
  const finish = (job = moveOrders) => project.client.run(job, { id: project.newId(), yes: true });
  const resumed = async (id: string) => project.client.wait((await project.client.resume(id)).id);

  it('skips a row that has drifted since the preview', async () => {
    const { client, shop } = project;
    const job = { ...moveOrders, update: { set: { address: 'Depot {{ status }}' } } };
    const { id, awaiting } = await client.run(job, { id: project.newId() });
    await shop.exec(`update orders set customer = 'Sold' where id = 1; update orders set address = 'Theirs' where id = 2;
      update orders set status = 'open' where id = 3; delete from orders where id = 4;
      update orders set note = 'harmless' where id = 5; delete from writes`);
    await client.approve(id, { digest: awaiting?.digest ?? '' });
    expect(await client.wait(id)).toMatchObject({ state: 'completed', clean: false, counts: { done: 2, skipped: 4 } });
    expect(await shop.writes()).toEqual([5, 6]);
    expect((await client.itemPage(id, { state: 'skipped' })).items).toMatchObject(
      [/no longer matches/, /^address was changed/, /^status was changed/, /deleted/].map((detail) => ({
        reason: 'drifted',
        detail: expect.stringMatching(detail),
      })),
    );
  });

  it('does not take its own write for drift when it changes the field that it selects by', async () => {
    const job = { select: { from: 'shop.orders', where: "status = 'open'" }, update: { set: { status: 'held' } } };
    const paused = await project.interruptAt(4, "set status = 'parked'", job);
    expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 9 } });
    expect(await project.shop.ids("status <> 'parked'")).toEqual([3]);
  });

  it('fails a bad row alone, and tries it again on request', async () => {
    const { client, shop } = project;
    await shop.exec(refusing(target, 'id = 2'));
    const ended = await finish();
    expect(ended).toMatchObject({ state: 'completed', clean: false, counts: { done: 5, failed: 1 } });
    expect(ended.report.lists[0]?.first).toMatchObject([{ key: '2', reason: expect.stringContaining('on_hold') }]);

    // Each of these meets the workflow of the last one just as it ends.
    for (const _ of range(1, 5)) {
      await client.retry(ended.id);
      expect(await client.wait(ended.id)).toMatchObject({ state: 'completed', counts: { failed: 1 } });
    }
    await shop.exec(relenting[target]);
    await client.retry(ended.id);
    expect(await client.wait(ended.id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual([1, 3, 4, 5, 6, 2]);
  });

  it('shows in the preview an item whose value cannot be worked out, and lets a correction mend it', async () => {
    const { client, shop } = project;
    await shop.exec('update orders set price = null where id = 2; delete from writes');
    const job = { ...moveOrders, update: { set: { price: '{{ price | plus: 1 }}' } } };
    const id = project.newId();
    expect(await client.run(job, { id })).toMatchObject({ counts: { pending: 5, failed: 1 } });
    expect(await client.run(job, { id, yes: true })).toMatchObject({ clean: false, counts: { failed: 1 } });
    const mended = await client.amend(id, { set: { price: '{{ price | default: 0 | plus: 1 }}' } });
    expect(await project.accept(mended)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual([1, 3, 4, 5, 6, 2]);
  });

  it('blocks at a streak of failures instead of burning the list', async () => {
    const { client, shop } = project;
    await shop.reset(120);
    await shop.exec(refusing(target, 'id > 2'));
    const blocked = await finish();
    expect(blocked).toMatchObject({ state: 'blocked', counts: { done: 2, failed: 10, pending: 108 } });
    expect(blocked.cause).toMatch(/10 items failed in a row.*on_hold/);
    await shop.exec(relenting[target]);
    await client.retry(blocked.id);
    expect(await client.wait(blocked.id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual(range(1, 120));
  });

  it('blocks at a lock that someone keeps, and resumes', async () => {
    const other = await project.shop.session();
    const blocked = await project.interruptAt(3, () => other.exec("begin; update orders set note = 'x' where id = 3"));
    await other.close();
    expect(blocked).toMatchObject({ state: 'blocked', awaiting: { kind: 'resume' }, counts: { done: 2, failed: 0 } });
    expect(blocked.cause).toMatch(/shop\..*orders: .*lock/i);
    expect(await resumed(blocked.id)).toMatchObject({ clean: true });
    expect(await project.shop.writes()).toEqual(range(1, 6));
  });

  it('blocks while the target is gone, and resumes', async () => {
    const { shop } = project;
    const { id } = await project.interruptAt(3, 'wait');
    const away = `${shop.location}.away`;
    if (target === 'sqlite') renameSync(shop.location, away);
    else await shop.exec('alter table orders rename to away');
    const blocked = await resumed(id);
    if (target === 'sqlite') renameSync(away, shop.location);
    else await shop.exec('alter table away rename to orders');
    expect(blocked).toMatchObject({ state: 'blocked', counts: { done: 2, pending: 4 } });
    expect(blocked.cause).toMatch(/shop\.db|orders/);
    expect(await resumed(id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual(range(1, 6));
  });

  it.each([
    ['becomes readOnly', { readOnly: true }, /readOnly/],
    ['no longer lists the field', { writable: ['note'] }, /does not list address/],
    ['no longer lists the table', { tables: ['customers'] }, /does not list the table/],
  ])('blocks when the connection %s during the run', async (_, guard, cause) => {
    const blocked = await project.interruptAt(3, () => project.configure({ shop: guard }));
    expect(blocked).toMatchObject({ state: 'blocked', cause: expect.stringMatching(cause) });
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
  });

  it('does not follow a connection that is pointed at another database', async () => {
    const { id } = await project.interruptAt(3, 'wait');
    project.configure({ shop: target === 'sqlite' ? { file: 'other.db' } : { url: `${project.shop.location}_other` } });
    expect(await resumed(id)).toMatchObject({ state: 'blocked', cause: expect.stringMatching(/Point it back/) });
    project.configure();
    expect(await resumed(id)).toMatchObject({ clean: true });
    expect(await project.shop.writes()).toEqual(range(1, 6));
  });
});
