import { utimesSync } from 'node:fs';
import { Client as Agent, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config/index.js';
import { connect } from '../../src/runtime/connect.js';
import { planProgressLines, progressLine, runCard } from '../../src/surfaces/chat/render.js';
import { directly } from '../ledger/ledgers.js';
import { find, move, Planned } from '../support/planning.js';
import { createProject, dialects, moveOrders, type Project, range, until, useProject } from '../support/project.js';
import { api, eventsOf, tokens, useServer } from '../surfaces/api/server.js';
import { holdpoint } from '../surfaces/cli/cli.js';

const since = '2026-01-02T03:04:05.000Z';
const message = expect.stringMatching(/^No worker has answered since 2026-01-02 03:04:05 UTC.*`holdpoint worker`/);
const noWorker = { since, message };

/** Stands in for the seconds that pass after a worker's last heartbeat. */
async function ageHeartbeat({ configFile }: Project): Promise<void> {
  const ledger = loadConfig(configFile).ledger();
  if (ledger.type === 'sqlite') utimesSync(`${ledger.file}.heartbeat`, new Date(since), new Date(since));
  else await directly(ledger, `update notes set facts = '${Date.parse(since)}' where topic = 'worker'`);
}

describe('a worker that was killed', () => {
  const project = useProject({ worker: false, orders: 5, config: { api } });
  const server = useServer(project);

  it('is reported on every surface, for a run and a plan, until another one starts', async () => {
    const { client, shop } = project;
    const worker = await project.spawnWorker();
    const { id: atRest } = await client.run(moveOrders, { id: project.newId() });
    const plan = await Planned.start(project, [find, move]);
    const holds = [project.hold(2), project.hold(5)];
    await plan.approve('plan', 'move');
    const id = await project.start({ ...moveOrders, select: { from: 'shop.orders', where: 'id in (4, 5)' } });
    await Promise.all(holds.map((hold) => hold.reached()));
    expect(await client.status(id)).toMatchObject({ noWorker: null, timeLeftMs: expect.any(Number) });
    const stream = eventsOf(
      await server.request('vic', `/runs/${id}/events`, { headers: { accept: 'text/event-stream' } }),
    );
    await until(async () => (await stream.next()).value?.event === 'progress');
    await worker.kill();
    await ageHeartbeat(project);

    expect((await stream.next()).value).toMatchObject({ event: 'progress', data: { noWorker, timeLeftMs: null } });
    await stream.return(null);
    const remote = await connect({ server: server.url, token: tokens.vic.token, onNotice: () => {} });
    for (const one of [client, remote]) {
      const run = await one.status(id);
      expect(run).toMatchObject({ state: 'running', noWorker, timeLeftMs: null });
      expect(run.report.headline).toMatch(/^No worker answers: \d of 2 done/);
      expect(runCard(run).head).toContainEqual(message);
      expect(run.report.facts.join()).not.toMatch(/about|to go/);
      expect(progressLine(await one.progress(id))).toMatch(/^No worker answers: .*since 2026-01-02/);
      expect(await one.runs({ state: 'running' })).toMatchObject([{ noWorker }, { noWorker }]);
      expect(await one.status(atRest)).toMatchObject({ noWorker: null });
      expect(await one.health()).toMatchObject({ temporal: true, worker: false });

      const view = await one.plan.show(plan.id);
      expect(view).toMatchObject({ noWorker, run: { timeLeftMs: null } });
      expect(view.report.headline).toMatch(/^No worker answers: 1 of 2 steps done/);
      expect(view.report.facts.join()).not.toMatch(/Running|about/);
      expect(planProgressLines(await one.plan.progress(plan.id)).join()).toMatch(/^No worker answers.*since 2026-01/);
      expect(await one.plan.list()).toMatchObject([{ noWorker }]);
    }

    const agent = new Agent({ name: 'test', version: '1' });
    onTestFinished(() => agent.close());
    const requestInit = { headers: { authorization: `Bearer ${tokens.vic.token}` } };
    await agent.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/api/v1/mcp`), { requestInit }));
    const calls = { get_run: { run: id }, get_plan: { plan: plan.id }, list_runs: {}, list_plans: {} };
    for (const [name, input] of Object.entries(calls))
      expect(JSON.stringify(await agent.callTool({ name, arguments: input })), name).toContain('since 2026-01-02');

    const commands = [['status', id], ['runs'], ['plan', 'list'], ['wait', id, '--timeout', '0']];
    for (const { stdout, stderr } of await Promise.all(commands.map((words) => holdpoint(project, ...words)))) {
      expect(stdout + stderr).toMatch(/No worker has answered since 2026-01-02 03:04:05 UTC/);
      expect(stdout + stderr).not.toMatch(/Running|about \d| left/);
    }

    project.releaseHolds();
    await project.startWorker();
    expect(await client.progress(id)).toMatchObject({ noWorker: null });
    expect(await client.wait(id)).toMatchObject({ clean: true });
    await plan.wait();
    expect((await shop.writes()).sort()).toEqual(range(1, 5));
  });
});

it.each(dialects)('a live worker answers during a slow write and a paced wait, with a %s ledger', async (ledger) => {
  const project = await createProject({ ledger, orders: 2 });
  const { client } = project;
  const paced = await project.start({ ...moveOrders, pace: { perSecond: 0.001 } });
  await until(async () => (await client.progress(paced)).counts.done === 1);
  const hold = project.hold(3);
  const slow = await project.start({ ...moveOrders, select: { from: 'shop.orders', where: 'id = 3' } });
  await hold.reached();
  await ageHeartbeat(project);
  await until(async () => (await client.progress(slow)).noWorker === null);
  for (const id of [slow, paced]) expect(await client.status(id)).toMatchObject({ state: 'running', noWorker: null });
});

it.each(dialects)('a status needs no Temporal to say that no worker answers, with a %s ledger', async (ledger) => {
  const project = await createProject({ ledger, orders: 2, worker: false });
  const worker = await project.startWorker();
  const id = await project.start({ ...moveOrders, pace: { perSecond: 0.001 } });
  await worker.stop();
  await ageHeartbeat(project);
  // The embedded server, which nobody has started.
  project.configure({ config: { temporal: {} } });
  expect(await project.client.status(id)).toMatchObject({ noWorker, timeLeftMs: null });
});
