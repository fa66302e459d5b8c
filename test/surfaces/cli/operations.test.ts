import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, it } from 'vitest';
import { engineStatus, stopEngine } from '../../../src/runtime/embedded/index.js';
import { isFinishing } from '../../../src/runtime/embedded/worker.js';
import { mailingThrough, timing, useMailpit } from '../../support/mailing.js';
import { createProject, newAddress, type Project, range, until } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';
import { api, tokens } from '../api/server.js';
import { builtCli, holdpoint, startNode } from './cli.js';

const mailpit = useMailpit();
const withHolds = ['--import', join(inject('childScripts'), 'project-hold.js'), builtCli];

/** Fails unless each whole line is a JSON object. */
const entriesOf = (log: string) =>
  log
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

async function serve(project: Project, args: string[], program = [builtCli]) {
  const started = startNode(project, [...program, ...args]);
  let log = '';
  started.child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const logged = (event: string) => until(() => entriesOf(log).find((entry) => entry.event === event), event);
  await until(() => /Worker ready|Holdpoint is up/.test(started.printed()) || started.child.exitCode !== null);
  return {
    ...started,
    logged,
    async signal(name: NodeJS.Signals) {
      started.child.kill(name);
      await logged('stopping');
    },
  };
}

/** Three mails, with the provider holding back its answer to the second. */
async function secondMailInFlight(project: Project) {
  const mailing = await mailingThrough(project, startSmtpProxy(mailpit(), { receipts: false }));
  const call = mailing.faults.hold('after', { to: mailing.to(2) });
  await mailing.start();
  await call.reached;
  return { mailing, call };
}

describe('a worker that is told to stop', () => {
  it('finishes the row in hand, begins no other, and has logged and measured its work', async () => {
    const project = await createProject({ worker: false, orders: 150, config: { metrics: { token: 'for-scrapes' } } });
    const worker = await serve(project, ['worker', '--metrics-port', '0'], withHolds);
    const hold = project.hold(20, 'commit');
    const id = await project.start();
    await hold.reached();

    const { url } = await worker.logged('metrics');
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect((await fetch(url)).status).toBe(401);
    const metrics = await (await fetch(url, { headers: { authorization: 'Bearer for-scrapes' } })).text();
    expect(metrics.split('\n')).toEqual(
      expect.arrayContaining([
        'holdpoint_runs{state="running"} 1',
        'holdpoint_items{state="done"} 19',
        'holdpoint_activities_in_hand 1',
        'holdpoint_activity_duration_seconds_count{activity="selectItems"} 1',
        'holdpoint_activity_failures_total{activity="selectItems"} 0',
      ]),
    );
    expect(metrics).not.toContain(id);

    await worker.signal('SIGTERM');
    hold.release();
    const { code, stdout, stderr } = await worker.ended;
    expect({ code, stdout }).toEqual({ code: 0, stdout: 'Worker ready.\n' });
    expect(await project.shop.writes()).toEqual(range(1, 20));
    expect((await project.client.progress(id)).counts).toMatchObject({ done: 20, started: 0 });
    const entries = entriesOf(stderr);
    for (const entry of entries) expect(entry).toMatchObject({ level: expect.any(String), time: expect.any(String) });
    expect(entries).toContainEqual(expect.objectContaining({ event: 'run_state', runId: id, state: 'running' }));
    expect(entries.at(-1).event).toBe('stopped');
    expect(entries.length).toBeLessThan(20);
    expect(stderr).not.toContain(newAddress);

    await project.startWorker();
    expect(await project.client.wait(id)).toMatchObject({ clean: true });
    expect(await project.shop.writes()).toEqual(range(1, 150));
  });

  it('ends at once at a second signal, and the mail in flight is not sent again', async () => {
    const project = await createProject({ worker: false, config: { timing: { ...timing, heartbeatTimeout: '2s' } } });
    const worker = await serve(project, ['worker']);
    const { mailing } = await secondMailInFlight(project);
    await worker.signal('SIGINT');
    // One that follows the first at once counts as its echo.
    await until(() => !worker.child.kill('SIGINT'));
    expect((await worker.ended).code).toBe(130);
    await project.startWorker();
    expect((await mailing.wait()).counts).toMatchObject({ done: 2, unknown: 1 });
    expect(await mailing.received()).toEqual([1, 1, 1]);
  });
});

it('`up` records the mail in flight and ends, though a stream is open', async () => {
  const project = await createProject({ worker: false, config: { timing, api } });
  const up = await serve(project, ['up', '--log-level', 'debug']);
  const [, url] = /API: (\S+)/.exec((await until(() => up.printed().includes('API:') && up.printed())) || '') ?? [];
  const { mailing, call } = await secondMailInFlight(project);
  const headers = { authorization: `Bearer ${tokens.vic.token}`, accept: 'text/event-stream' };
  const stream = await fetch(`${url}/api/v1/runs/${mailing.id}/events?follow=true`, { headers });
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  expect(await (await fetch(`${url}/metrics`, { headers })).text()).toContain('holdpoint_items{state="started"} 1\n');

  await up.signal('SIGINT');
  call.release();
  const [{ code, stderr }] = await Promise.all([up.ended, stream.text().catch(() => '')]);
  expect(code).toBe(0);
  expect(await mailing.states()).toEqual(['done', 'done', 'pending']);
  expect(await mailing.received()).toEqual([1, 1, 0]);
  expect(entriesOf(stderr)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ event: 'request', route: '/api/v1/runs/:id/events', runId: mailing.id, actor: 'vic' }),
      expect.objectContaining({ event: 'request', status: 401 }),
      expect.objectContaining({ event: 'temporal', activity: 'performItem', runId: mailing.id }),
      expect.objectContaining({ event: 'temporal', component: 'core' }),
    ]),
  );
  for (const secret of [tokens.vic.token, 'sesame', mailing.to(1)]) expect(stderr).not.toContain(secret);
});

it('`down` waits past its grace period for a slow provider, and the background logs are JSON', async () => {
  const project = await createProject({ worker: false, config: { timing, api } });
  const { stateDirectory } = project;
  expect((await holdpoint(project, 'up', '--detach')).code).toBe(0);
  const { mailing, call } = await secondMailInFlight(project);
  const pid = engineStatus(stateDirectory).worker?.pid ?? Number.NaN;
  process.kill(pid, 'SIGTERM');
  await until(() => isFinishing(stateDirectory, pid));

  const graceMs = 1000;
  const { worker } = await stopEngine(stateDirectory, graceMs, () => setTimeout(call.release, 2 * graceMs));
  expect(worker).toBe(true);
  expect(await mailing.states()).toEqual(['done', 'done', 'pending']);
  const eventsIn = (log: string) =>
    entriesOf(readFileSync(join(stateDirectory, log), 'utf8')).map(({ event }) => event);
  expect(eventsIn('worker.log')).toEqual(expect.arrayContaining(['ready', 'run_state', 'stopping']));
  expect(eventsIn('services.log')).toContain('ready');
});
