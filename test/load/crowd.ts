import { expect } from 'vitest';
import type { RunView } from '../../src/client.js';
import { HoldpointError } from '../../src/domain/errors.js';
import type { Job } from '../../src/domain/run/job.js';
import { forTest } from '../connectors/open-effect.js';
import { createProject, newAddress, oldAddress, type Project, range, until } from '../support/project.js';
import { startRestServer } from '../support/rest-server.js';

export interface Size {
  /** Half of them change rows, and half send requests. */
  smallRuns: number;
  /** Of the huge run that changes rows, and of the one that sends requests. Both must outlast the small runs. */
  rows: number;
  requests: number;
  /** The API's rate limit. */
  perSecond: number;
  /** Slows the huge run of rows, so that it can be shorter. */
  pace?: Job['pace'];
}

const itemsPerSmallRun = 3;

const between = (first: number, last: number) => ({ from: 'shop.orders', where: `id between ${first} and ${last}` });
const move = (first: number, last: number): Job => ({
  select: between(first, last),
  update: { set: { address: newAddress, price: '{{ price | plus: 1 }}' } },
});
const notify = (first: number, last: number): Job => ({
  select: between(first, last),
  request: { via: 'api', method: 'POST', path: '/notices/{{ id }}' },
  pace: { concurrency: 8 },
});

/** Approves many small runs at once beside two huge ones, on three workers, and checks what reaches the targets. */
export async function playCrowd({ smallRuns, rows, requests, perSecond, pace }: Size) {
  const smallItems = (smallRuns / 2) * itemsPerSmallRun;
  const project = await createProject({ target: 'postgres', orders: smallItems + rows, worker: false });
  const { client, shop } = project;
  const api = await forTest(startRestServer([]));
  const arrivals: { order: number; at: number }[] = [];
  api.hooks.meddle = ({ url }) => {
    arrivals.push({ order: Number(url.pathname.split('/').at(-1)), at: Date.now() });
    return { status: 201, body: {} };
  };
  project.configure({ connections: { api: { ...api.connection, rateLimit: { perSecond } } } });
  await Promise.all(range(1, 3).map(() => project.spawnWorker()));

  const preview = (job: Job) => client.run(job, { id: project.newId() });
  let repeatedApprovals = 0;
  // A development server answers some of so many too late. The same command again gets the first answer.
  const approve = async (view: RunView, triesLeft = 5): Promise<string> => {
    try {
      return (await client.approve(view.id, { digest: view.awaiting?.digest ?? '', commandId: 'approval' })).id;
    } catch (error) {
      if (!(error instanceof HoldpointError) || error.code !== 'unreachable' || triesLeft === 0) throw error;
      repeatedApprovals += 1;
      return approve(view, triesLeft - 1);
    }
  };
  const jobs = range(0, smallRuns / 2 - 1).flatMap((index) =>
    [move, notify].map((job) => job(index * itemsPerSmallRun + 1, (index + 1) * itemsPerSmallRun)),
  );
  const previews: RunView[] = [];
  while (jobs.length > 0) previews.push(...(await Promise.all(jobs.splice(0, 20).map(preview))));
  const huge = await Promise.all([
    preview({ ...move(smallItems + 1, smallItems + rows), pace }),
    preview(notify(smallItems + 1, smallItems + requests)),
  ]);
  const began = Date.now();
  const [mover = '', sender = ''] = await Promise.all(huge.map((view) => approve(view)));
  await until(async () => arrivals.length > 0 && (await shop.writeCount()) > 0);

  const small: RunView[] = [];
  for (const id of await Promise.all(previews.map((view) => approve(view)))) small.push(await client.wait(id));
  const seconds = (Date.now() - began) / 1000;
  expect(small.filter(({ clean }) => !clean).map(({ state, cause }) => `${state}: ${cause}`)).toEqual([]);
  for (const id of [mover, sender]) expect((await client.status(id)).state).toBe('running');

  const limited = [...arrivals];
  const isHuge = (order: number) => order > smallItems;
  const amidSmall = (orders: number[]) =>
    orders
      .slice(
        orders.findIndex((order) => !isHuge(order)),
        orders.findLastIndex((order) => !isHuge(order)),
      )
      .filter(isHuge).length;
  const meanwhile = { rows: amidSmall(await shop.writes()), requests: amidSmall(limited.map(({ order }) => order)) };
  expect(Math.min(meanwhile.rows, meanwhile.requests), 'items of a huge run among the small ones').toBeGreaterThan(0);
  // The huge run asks for every turn from the start, so a turn that was given twice would put all later ones early.
  expect(limited.filter(({ at }, index) => at - began < (index * 1000) / perSecond)).toEqual([]);

  await client.say(mover, 'pause');
  project.configure({ connections: { api: api.connection } });
  const [paused, sent] = await Promise.all([client.wait(mover), client.wait(sender)]);
  expect([paused.state, sent.clean]).toEqual(['paused', true]);
  expect(arrivals.map(({ order }) => order).sort((a, b) => a - b)).toEqual(range(1, smallItems + requests));
  await expectMoved(project, smallItems + paused.counts.done);

  const activities = await activitiesOf(project, [mover, sender, ...small.map(({ id }) => id)]);
  expect(activities.workers).toBeGreaterThan(1);
  return { seconds, meanwhile, requestsPerSecond: limited.length / seconds, repeatedApprovals, ...activities };
}

/** The first `count` orders were each written once, and no other. */
async function expectMoved({ shop }: Project, count: number): Promise<void> {
  expect((await shop.writes()).sort((a, b) => a - b)).toEqual(range(1, count));
  const isRight = `case when id <= ${count} then address = '${newAddress}' and price = id + 1
    else address = '${oldAddress}' and price = id end`;
  expect(await shop.ids(`not (${isRight})`)).toEqual([]);
}

/** How many workers took part, and why attempts had to be made again. */
async function activitiesOf({ temporal }: Project, ids: string[]) {
  const workers = new Set<unknown>();
  const setbacks: Record<string, number> = {};
  for (const id of ids) {
    for (const event of (await temporal.workflow.getHandle(id).fetchHistory()).events ?? []) {
      const started = event.activityTaskStartedEventAttributes;
      const ended = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
      if (started) workers.add(started.identity);
      const cause = (started?.lastFailure ?? ended?.failure)?.message;
      if (cause) setbacks[cause] = (setbacks[cause] ?? 0) + 1;
    }
  }
  return { workers: workers.size, setbacks };
}
