import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createProject, range, until } from '../../support/project.js';

const stops = 100;
/** A hold this far ahead keeps the run from ending early, however slow the test's own process is. */
const mostPerStop = 150;

describe('stopping', { timeout: 300_000 }, () => {
  it('lets at most one write through after each of 100 messages at random moments', async () => {
    const project = await createProject({ orders: stops * mostPerStop, worker: false });
    const { client, shop } = project;
    await project.spawnWorker();
    // The count must be taken in the very tick in which the message is stored.
    const target = new Sqlite(shop.location, { readonly: true });
    onTestFinished(() => void target.close());
    const count = target.prepare<[], number>('select count(*) from writes').pluck();
    const written = () => count.get() ?? 0;

    const late: number[] = [];
    let id = '';
    for (const delayMs of fc.sample(fc.noBias(fc.nat(15)), { seed: 41, numRuns: stops })) {
      const before = written();
      const hold = project.hold(before + mostPerStop);
      id = id ? (await client.resume(id)).id : await project.start();
      await until(() => written() > before);
      await sleep(delayMs);
      let atStop = Number.NaN;
      await client.say(id, 'wait', { onStored: () => (atStop = written()) });
      hold.release();
      const paused = await client.wait(id);
      expect(paused).toMatchObject({ state: 'paused', counts: { done: written(), started: 0 } });
      late.push(written() - atStop);
    }
    expect(late.filter((writes) => writes !== 0 && writes !== 1)).toEqual([]);
    const { counts } = await client.abort(id);
    expect(await shop.writes()).toEqual(range(1, counts.done));
  });

  it('works with the worker dead, and the next worker starts no new item', async () => {
    const project = await createProject({ orders: 200, worker: false, config: { timing: { heartbeatTimeout: '1s' } } });
    const { client, shop } = project;
    const worker = await project.spawnWorker();
    const hold = project.hold(30, 'committed');
    const id = await project.start();
    await hold.reached();
    await worker.kill();

    expect(await client.say(id, 'that should have excluded cancelled orders')).toMatchObject({ state: 'pausing' });
    expect(await client.status(id)).toMatchObject({ state: 'pausing', counts: { done: 29, started: 1, pending: 170 } });
    await project.startWorker();
    expect(await client.wait(id)).toMatchObject({ counts: { done: 30 }, proposal: { impact: { undo: 5 } } });
    expect(await shop.writes()).toEqual(range(1, 30));
    expect((await client.journal(id, '30')).at(-1)).toMatchObject({ event: 'done', inferred: true });
  });

  it('holds when Temporal cannot be told, and the next worker to start delivers the message', async () => {
    const project = await createProject({ orders: 3, worker: false });
    const worker = await project.startWorker();
    const id = await project.start();
    await project.temporal.workflow.getHandle(id).result();
    await worker.stop();

    // The embedded server, which is not running.
    project.configure({ config: { temporal: {} } });
    expect(await project.client.say(id, 'undo')).toMatchObject({ state: 'pausing', clean: false });
    project.configure();
    await project.startWorker();
    await until(async () => (await project.client.runs({ state: 'paused' })).length === 1);
    await project.accept(await project.client.status(id));
    expect(await project.shop.writes()).toEqual([1, 2, 3, 3, 2, 1]);
  });
});
