import { describe, expect, it } from 'vitest';
import { createProject, dialects, moveOrders } from '../../support/project.js';

/** One run for each point of a write, over rows of its own. They share a freeze, which Temporal is slow to get past. */
const cases = [
  { point: 'lock', first: 1, written: [1, 2] },
  { point: 'commit', first: 201, written: [201, 202] },
  { point: 'committed', first: 401, written: [401, 402, 403] },
] as const;

describe.runIf(dialects.includes('postgres'))('a worker that is frozen on PostgreSQL', { timeout: 300_000 }, () => {
  it('before, in or after a write changes nothing when it thaws after an undo', async () => {
    const project = await createProject({
      target: 'postgres',
      orders: 600,
      worker: false,
      // Longer than the server lets a frozen transaction keep its lock.
      shop: { lockTimeout: '20s' },
    });
    const { client, shop } = project;
    const original = await shop.orders();
    const frozen = await project.spawnWorker();
    const ids: string[] = [];
    for (const { point, first } of cases) {
      const hold = project.hold(first + 2, point);
      const select = { from: 'shop.orders', where: `id between ${first} and ${first + 199}` };
      ids.push(await project.start({ ...moveOrders, select }));
      await hold.reached();
    }
    frozen.freeze();
    project.releaseHolds();

    for (const id of ids) await client.say(id, 'stop');
    const successor = await project.startWorker();
    const undone = await Promise.all(ids.map((id) => client.undo(id, { yes: true })));
    expect(undone).toMatchObject(cases.map(({ written }) => ({ clean: true, counts: { undone: written.length } })));
    await successor.stop();

    frozen.thaw();
    await frozen.stop();
    expect((await shop.writes()).sort((a, b) => a - b)).toEqual(
      cases.flatMap(({ written }) => written.flatMap((id) => [id, id])),
    );
    expect(await shop.orders()).toEqual(original);
    expect(await Promise.all(ids.map((id) => client.status(id)))).toEqual(undone);
  });
});
