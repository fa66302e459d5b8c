import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { engineStatus, ensureServer } from '../../../src/runtime/embedded/index.js';
import { createProject, moveOrders, range, until } from '../../support/project.js';
import type { HoldPoint } from '../../support/project-hold.js';

const raise: Job = { ...moveOrders, update: { set: { price: '{{ price | times: 1.1 }}' } } };
const timing = { heartbeatTimeout: '1s', retryInterval: '20ms' };

describe('kill -9', { timeout: 300_000 }, () => {
  it('of worker and server changes each row once, and undo restores each', async () => {
    const project = await createProject({ orders: 300, worker: false });
    const { client, shop, stateDirectory } = project;
    const startServer = async () => {
      const { address } = await ensureServer({ stateDirectory, binary: process.env.HOLDPOINT_TEMPORAL_BINARY });
      project.configure({ config: { temporal: { address }, timing } });
    };
    const killServer = async () => {
      process.kill(engineStatus(stateDirectory).server?.pid ?? Number.NaN, 'SIGKILL');
      await until(() => engineStatus(stateDirectory).server === null);
    };
    await startServer();
    let worker = await project.spawnWorker();

    const survive = async (begin: () => Promise<string>, crashes: [number, HoldPoint, ...string[]][]) => {
      const holds = crashes.map(([key, point, ...victims]) => ({ hold: project.hold(key, point), victims }));
      const id = await begin();
      for (const { hold, victims } of holds) {
        await hold.reached();
        if (victims.includes('worker')) await worker.kill();
        if (victims.includes('server')) await killServer();
        hold.release();
        await startServer();
        if (victims.includes('worker')) worker = await project.spawnWorker();
      }
      return client.wait(id);
    };

    const original = await shop.orders();
    const raised = await survive(
      () => project.start(raise),
      [
        [40, 'commit', 'worker'],
        [90, 'committed', 'worker', 'server'],
        [150, 'commit', 'server'],
        [300, 'committed', 'worker'],
      ],
    );
    expect(raised).toMatchObject({ clean: true, counts: { done: 300 } });
    expect(await shop.writes()).toEqual(range(1, 300));
    expect((await shop.orders()).map(({ price }) => price)).toEqual(
      original.map(({ id, price }) => (id <= 300 ? (price * 11) / 10 : price)),
    );

    const { id, awaiting } = await client.undo(raised.id);
    const undone = await survive(
      async () => (await client.resume(id, { accept: true, digest: awaiting?.digest })).id,
      [
        [231, 'committed', 'worker'],
        [101, 'commit', 'worker', 'server'],
      ],
    );
    expect(undone).toMatchObject({ clean: true, counts: { undone: 300 } });
    expect(await shop.writes()).toEqual([...range(1, 300), ...range(1, 300).reverse()]);
    expect(await shop.orders()).toEqual(original);
  });

  it('in a write that someone then edits leaves a conflict, which an undo does not hide', async () => {
    const project = await createProject({ orders: 3, worker: false, config: { timing } });
    const { client, shop } = project;
    const worker = await project.spawnWorker();
    const hold = project.hold(2, 'committed');
    const id = await project.start({ ...moveOrders, update: { set: { address: 'Ours', note: 'ours' } } });
    await hold.reached();
    await worker.kill();
    await shop.exec("update orders set note = 'theirs' where id = 2");
    await project.startWorker();
    expect(await client.wait(id)).toMatchObject({ clean: false, counts: { done: 2, conflict: 1 } });

    expect(await client.undo(id, { yes: true })).toMatchObject({ clean: false, counts: { undone: 2, conflict: 1 } });
    expect(await shop.ids("address = 'Ours' and note = 'theirs'")).toEqual([2]);
  });

  it('does not lose an abort that has to wait for a locked target', async () => {
    const project = await createProject({
      orders: 5,
      worker: false,
      shop: { lockTimeout: '50ms' },
      config: { timing },
    });
    const { client, shop } = project;
    const worker = await project.spawnWorker();
    const hold = project.hold(2, 'committed');
    const id = await project.start();
    await hold.reached();
    await worker.kill();
    const other = await shop.session();
    await other.exec('begin immediate');
    await project.startWorker();
    expect(await client.wait(id)).toMatchObject({ state: 'blocked', counts: { started: 1 } });
    const waiting = await client.abort(id);
    expect(waiting).toMatchObject({ state: 'blocked', counts: { started: 1 } });
    await other.close();

    await client.resume(id);
    expect(await client.wait(id)).toMatchObject({ state: 'aborted', counts: { done: 2, pending: 3 } });
    expect(await shop.writes()).toEqual([1, 2]);
    expect(waiting.report.facts.join()).toContain('resume to finish the abort');
  });
});
