import { resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { newDesk } from '../../connectors/tasks/desk.js';
import { type HttpApiOptions, startHttpApi } from '../../support/http-api.js';
import { Mailing, plug, timing } from '../../support/mailing.js';
import { hasPostgres } from '../../support/postgres.js';
import { createProject, type Project, range, until, useProject } from '../../support/project.js';

const ledger = hasPostgres ? 'postgres' : 'sqlite';
const once = (size: number) => Array(size).fill(1);

async function mailingOf(project: Project, size: number, pace: Job['pace'], options?: HttpApiOptions) {
  const out = await startHttpApi(options);
  plug(project, { out });
  return new Mailing(project, out, { size, job: { pace } });
}

const holdAll = (mailing: Mailing, orders: number[], point: 'before' | 'after' = 'after') =>
  orders.map((order) => mailing.faults.hold(point, { to: mailing.to(order) }));
const reached = (holds: { reached: Promise<unknown> }[]) => Promise.all(holds.map((hold) => hold.reached));

describe('pace.concurrency for effects', () => {
  const project = useProject({ ledger, config: { timing, tasks: resolve('test/connectors/tasks/tasks.ts') } });

  it('keeps that many calls in hand, each with its intent, and fills a lane while the others wait', async () => {
    const mailing = await mailingOf(project, 12, { concurrency: 4 });
    expect((await mailing.preview()).report.facts.join()).toContain('can leave up to 4 in doubt');
    const holds = holdAll(mailing, [1, 2, 3, 5]);
    await mailing.start();
    await reached(holds);
    expect(await mailing.received()).toEqual([...once(5), ...Array(7).fill(0)]);
    expect((await mailing.states()).slice(0, 6)).toEqual([
      'started',
      'started',
      'started',
      'done',
      'started',
      'pending',
    ]);
    for (const hold of holds) hold.release();
    expect(await mailing.wait()).toMatchObject({ clean: true, counts: { done: 12 } });
    expect(await mailing.received()).toEqual(once(12));
    for (const order of range(1, 12)) expect(await mailing.events(order)).toEqual(['intent', 'done']);
  });

  it('settles each call by itself: a refusal, a rate limit and a lost answer', async () => {
    const mailing = await mailingOf(project, 9, { concurrency: 4 });
    mailing.faults.reject({ status: 422 }, { to: mailing.to(2) });
    mailing.faults.reject({ status: 429, headers: { 'retry-after': '0.1' } }, { to: mailing.to(3) });
    mailing.faults.drop('after', { to: mailing.to(6) });
    expect(await mailing.run()).toMatchObject({ state: 'needs_decision', counts: { done: 7, failed: 1, unknown: 1 } });
    expect(await mailing.received()).toEqual([1, 0, ...once(7)]);
  });

  it('blocks at a streak of lost answers, and leaves the rest of the list alone', async () => {
    const mailing = await mailingOf(project, 41, { concurrency: 4 });
    mailing.faults.drop('before', { times: 41 });
    const { state, counts } = await mailing.run();
    expect(state).toBe('blocked');
    expect(counts.unknown).toBeLessThanOrEqual(4 + 4);
    expect(mailing.faults.attempts).toHaveLength(counts.unknown);
  });

  it('sends each effect once when two runs race for the same list in opposite orders', async () => {
    await project.shop.exec('update orders set price = 100 - id');
    const first = await mailingOf(project, 41, { concurrency: 16 });
    const second = first.twin({ select: { from: 'shop.orders', where: 'id <= 41', key: ['price'] } });
    const previews = await Promise.all([first.preview(), second.preview()]);
    await Promise.all(
      previews.map(({ id, awaiting }) => project.client.approve(id, { digest: awaiting?.digest ?? '' })),
    );
    const [one, other] = [await first.wait(), await second.wait()];
    expect([one.clean, other.clean, one.counts.done + other.counts.done]).toEqual([true, true, 41]);
    expect(await first.received()).toEqual(once(41));
  });

  it('keeps to pace.perSecond, and ends a trial at its exact count', async () => {
    const desk = newDesk();
    const job = {
      task: { name: 'labelOrders', input: { count: 20 } },
      pace: { concurrency: 8, trial: 5, perSecond: 10 },
    };
    const { id, awaiting } = await project.client.run(job, { id: project.newId() });
    const began = Date.now();
    await project.client.approve(id, { digest: awaiting?.digest ?? '' });
    expect(await project.client.wait(id)).toMatchObject({ state: 'paused', counts: { done: 5, pending: 15 } });
    expect(desk.log).toHaveLength(5);
    const [intent] = await project.client.journal(id, '5');
    expect(Date.parse(intent?.at ?? '') - began).toBeGreaterThanOrEqual(390);
  });

  it('lets only the calls in hand land after a message to a task, and redoes and undoes them', async () => {
    const { client } = project;
    const desk = newDesk();
    const holds = [3, 4, 5].map((id) => desk.hold(`put ${id}`));
    const id = await project.start({ task: { name: 'labelOrders', input: { count: 9 } }, pace: { concurrency: 3 } });
    await reached(holds);
    expect((await client.say(id, 'pause')).notice).toContain('at most 3 more');
    for (const hold of holds) hold.release();
    expect((await client.wait(id)).counts).toMatchObject({ done: 5, pending: 4 });
    expect(desk.log).toHaveLength(5);

    await project.accept(await client.amend(id, { set: { label: 'blue' } }));
    expect(desk.on).toEqual(range(1, 9).map((order) => `${order} blue`));
    expect(desk.log).toHaveLength(5 + 5 + 9);
    expect(await client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 9 } });
    expect(desk.on).toEqual([]);
  });
});

it('finishes the calls in hand at a shutdown, and after a kill leaves only those unknown', async () => {
  const project = await createProject({ worker: false, config: { timing: { ...timing, heartbeatTimeout: '3s' } } });
  const mailing = await mailingOf(project, 20, { concurrency: 6 });
  const [first, doomed] = [holdAll(mailing, range(1, 6)), holdAll(mailing, range(13, 18))];
  const leaving = await project.startWorker();
  await mailing.start();
  await reached(first);
  const stopped = leaving.stop();
  const worker = await project.spawnWorker();
  for (const hold of first) hold.release();
  await stopped;
  await reached(doomed);
  await until(async () => (await project.client.status(mailing.id)).counts.done === 12);
  await worker.kill();
  await project.startWorker();
  expect(await mailing.wait()).toMatchObject({ state: 'needs_decision', counts: { done: 14, unknown: 6 } });
  expect(await mailing.received()).toEqual(once(20));
});
