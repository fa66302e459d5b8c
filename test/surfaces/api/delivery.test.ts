import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import type { Deliverer } from '../../../src/domain/delivery.js';
import { RetryAfter, Undeliverable } from '../../../src/domain/delivery.js';
import type { Subscription } from '../../../src/domain/subscription.js';
import { type RunningWorker, startWorker } from '../../../src/worker.js';
import { moveOrders, until, useProject } from '../../support/project.js';

describe('subscriptions', () => {
  const project = useProject({ worker: false });
  const told: { id: string; state: string; memo: unknown; headline?: string }[] = [];
  const samples: number[] = [];
  let fault: (() => Error) | null = null;
  let failures = 0;
  let worker: RunningWorker;

  const notebook: Deliverer = {
    async event({ memo, remember }, { number, status }, view) {
      if (fault) {
        failures += 1;
        throw fault();
      }
      told.push({ id: status.id, state: status.state, memo, headline: view?.report.headline });
      await remember({ last: number });
    },
    planEvent: async ({ memo }, { status }, view) =>
      void told.push({ id: status.id, state: status.state, memo, headline: view?.report.headline }),
    progress: async (_, { counts }) => void samples.push(counts.done),
    progressEveryMs: 100,
  };
  const destination = { kind: 'notebook', address: { page: 1 } };
  const small = { ...moveOrders, select: { from: 'shop.orders', where: 'id <= 3' } };
  const statesOf = (id: string) => told.filter((line) => line.id === id).map(({ state }) => state);
  const workflowOf = (subscription?: Subscription) =>
    until(async () => {
      for await (const { workflowId } of project.temporal.workflow.list({ query: "WorkflowType = 'deliver'" })) {
        if (workflowId.endsWith(`/${subscription?.id}`)) return project.temporal.workflow.getHandle(workflowId);
      }
    });
  const start = async () => {
    const onNotice = (notice: string) => project.notices.push(notice);
    worker = await startWorker({
      config: project.configFile,
      deliverers: { notebook: async () => notebook },
      onNotice,
    });
  };
  beforeAll(async () => {
    await start();
    return () => worker.stop();
  });
  beforeEach(() => {
    fault = null;
    failures = 0;
  });

  it('tell each event once and in order, sample progress, end with the run and come back for an undo', async () => {
    const hold = project.hold(3);
    const id = await project.start(small, { reportTo: [destination] });
    const subscription = await project.client.subscribe({ kind: 'run', id }, destination);
    await hold.reached();
    await until(() => samples.includes(2));
    hold.release();
    await until(() => statesOf(id).includes('completed'));
    expect(statesOf(id)).toEqual(['selecting', 'awaiting_approval', 'running', 'completed']);
    expect(told.at(-1)).toMatchObject({ memo: { last: 3 }, headline: expect.stringContaining('3') });
    expect(await project.client.subscriptions({ subject: { kind: 'run', id } })).toHaveLength(1);

    await (await workflowOf(subscription)).result();
    await project.client.undo(id, { yes: true });
    await until(() => statesOf(id).length === 8);
    expect(statesOf(id).slice(4)).toEqual(['pausing', 'paused', 'running', 'completed']);
  });

  it('let a run end during an outage, and keep its reports over a restart', async () => {
    fault = () => new RetryAfter('the notebook is shut', 50);
    const id = await project.start(small, { reportTo: [destination] });
    expect(await project.client.wait(id)).toMatchObject({ state: 'completed', clean: true });
    await until(() => failures > 1);
    await project.temporal.workflow.getHandle(id).result();
    await worker.stop();
    // Now only the ledger knows that something is unsent.
    const [subscription] = await project.client.subscriptions({ subject: { kind: 'run', id } });
    await (await workflowOf(subscription)).terminate();
    expect(statesOf(id)).toEqual([]);
    fault = null;
    await start();
    await until(() => statesOf(id).includes('completed'));
    expect(statesOf(id)).toEqual(['selecting', 'awaiting_approval', 'running', 'completed']);
  });

  it("tell a plan's events, with the report of the one that still holds", async () => {
    const { plan } = project.client;
    const steps = [{ id: 'find', tool: 'query', why: 'Find them', input: small.select }];
    const { id } = await plan.start({ goal: 'Look', steps }, { id: project.newId(), reportTo: [destination] });
    await until(() => statesOf(id).includes('awaiting_approval'));
    expect(told.find((line) => line.id === id)?.headline).toContain('waits for your approval');
    await plan.stop(id, { undo: false });
    await until(() => statesOf(id).includes('stopped'));
    expect(statesOf(id)).toEqual((await plan.events(id)).map(({ status }) => status.state));
  });

  it('cost nothing before the first, begin with the latest event, and skip one that can never be delivered', async () => {
    const { id, awaiting } = await project.client.run(small, { id: project.newId() });
    const { events } = await project.temporal.workflow.getHandle(id).fetchHistory();
    const activities = events?.map((event) => event.activityTaskScheduledEventAttributes?.activityType?.name);
    expect(activities).toContain('selectItems');
    expect(activities).not.toContain('wakeDeliveries');
    fault = () => new Undeliverable('the page is torn out');
    await project.client.subscribe({ kind: 'run', id }, destination);
    await until(() => project.notices.some((notice) => notice.includes('Event 2') && notice.includes('torn out')));
    fault = null;
    await project.client.as('ben').approve(id, { digest: awaiting?.digest ?? '' });
    await until(() => statesOf(id).includes('completed'));
    expect(statesOf(id)).toEqual(['running', 'completed']);
    expect(failures).toBe(1);
  });
});
