import { describe, expect, it } from 'vitest';
import { dialects, moveOrders, newAddress, range, useProject } from '../../support/project.js';

const inBatches = { ...moveOrders, pace: { batch: 20 } };

const refuseOrder70 = {
  sqlite: `create trigger refuse before update on orders when new.id = 70 begin select raise(abort, 'on hold'); end`,
  postgres: `alter table orders add check (id <> 70 or address = '1 Old Street')`,
};

describe.each(dialects)('pace.batch on %s', (target) => {
  const project = useProject({ target, orders: 130 });

  it('states the wider stop bound, holds it, and undoes exactly', async () => {
    const original = await project.shop.orders();
    const hold = project.hold(45, 'commit');
    const id = await project.start(inBatches);
    await hold.reached();
    expect((await project.client.say(id, 'pause')).notice).toContain('at most 20 more records');
    hold.release();
    expect((await project.client.wait(id)).counts).toMatchObject({ done: 60, pending: 70 });
    expect(await project.shop.writes()).toEqual(range(1, 60));

    await project.client.undo(id, { yes: true });
    expect(await project.shop.orders()).toEqual(original);
  });

  it('lets a bad row fail alone, and writes each of the others once', async () => {
    await project.shop.exec(refuseOrder70[target]);
    const view = await project.client.wait(await project.start(inBatches));
    expect(view.counts).toMatchObject({ done: 129, failed: 1 });
    expect(await project.shop.writes()).toEqual(range(1, 130).filter((id) => id !== 70));
  });

  it('tells apart the rows of a batch that are written, drifted, deleted or already right', async () => {
    await project.shop.exec(`update orders set address = '${newAddress}' where id % 3 = 0`);
    const original = await project.shop.orders();
    const { id, awaiting } = await project.client.run(inBatches, { id: project.newId() });
    await project.shop.exec(`update orders set address = 'Theirs' where id = 4; delete from orders where id = 5`);
    const before = (await project.shop.writes()).length;
    await project.client.approve(id, { digest: awaiting?.digest ?? '' });
    expect((await project.client.wait(id)).counts).toMatchObject({ done: 85, unchanged: 43, skipped: 2 });
    expect((await project.shop.writes()).slice(before)).toEqual(
      range(1, 130).filter((id) => id % 3 > 0 && id !== 4 && id !== 5),
    );

    await project.client.undo(id, { yes: true });
    const others = (orders: typeof original) => orders.filter((order) => order.id !== 4 && order.id !== 5);
    expect(others(await project.shop.orders())).toEqual(others(original));
  });

  it('ends a trial at its exact count', async () => {
    await project.client.wait(await project.start({ ...moveOrders, pace: { batch: 20, trial: 25 } }));
    expect(await project.shop.writes()).toEqual(range(1, 25));
  });
});
