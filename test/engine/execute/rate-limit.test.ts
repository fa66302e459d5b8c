import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { forTest } from '../../connectors/open-effect.js';
import { startHttpApi } from '../../support/http-api.js';
import { mailingThrough, timing } from '../../support/mailing.js';
import { moveOrders, range, until, useProject } from '../../support/project.js';
import { startRestServer } from '../../support/rest-server.js';

describe("a connection's rate limit", () => {
  const project = useProject({ orders: 6, config: { timing } });
  const sleepsInATimer = (id: string) =>
    until(async () => {
      const { events } = await project.temporal.workflow.getHandle(id).fetchHistory();
      return events?.some((event) => event.timerStartedEventAttributes);
    });

  async function things(settings: object = {}) {
    const server = await forTest(startRestServer(range(1, 6).map((id) => ({ id, colour: 'red' }))));
    const resources = { things: { path: '/things', pagination: 'link' } };
    project.configure({ connections: { crm: { ...server.connection, resources, ...settings } } });
    const paint = (where: string): Job => ({
      select: { from: 'crm.things', where },
      update: { set: { colour: 'blue' } },
      pace: { concurrency: 3 },
    });
    return { server, paint };
  }

  it('is in the estimate, waits in a timer with nothing held, and lets a message pause at once', async () => {
    const { client, shop } = project;
    project.configure({ shop: { rateLimit: { perSecond: 0.001 } } });
    const preview = await client.run(moveOrders, { dryRun: true });
    expect(preview.policy).toBe('reporting');
    expect(preview.report.facts).toContain('It will take about 1.7 h.');

    const id = await project.start();
    await sleepsInATimer(id);
    expect(await client.status(id)).toMatchObject({ counts: { done: 1, started: 0 } });
    const paused = await client.amend(id, { exclude: 'id = 2' });
    expect(await shop.writes()).toEqual([1]);

    project.configure({ shop: { rateLimit: { perSecond: 1000 } } });
    const other = await project.start({ ...moveOrders, select: { from: 'shop.orders', where: 'id between 2 and 6' } });
    expect([paused.state, (await client.wait(other)).clean]).toEqual(['paused', true]);
    expect(await shop.writes()).toEqual(range(1, 6));
  });

  it('counts every request of a REST resource, the pages and the reads after a write too', async () => {
    const { server, paint } = await things({ rateLimit: { perSecond: 20 } });
    const times: number[] = [];
    server.hooks.meddle = ({ method }, serve) => {
      times.push(Date.now());
      const reply = serve();
      return method === 'GET' ? reply : { status: 204 };
    };
    const began = Date.now();
    const ids = await Promise.all([project.start(paint('id <= 3')), project.start(paint('id > 3'))]);
    for (const id of ids) expect((await project.client.wait(id)).clean).toBe(true);
    expect(server.writes.sort()).toEqual(range(1, 6).map(String));
    // A record's write and its read-back follow its turn at once, in each of the six lanes.
    expect(times.filter((time, index) => time - began < (index - 7) * 50)).toEqual([]);
  });

  it("holds back the connection's other runs when a provider asks one of them to wait", async () => {
    const first = await mailingThrough(project, startHttpApi(), 1);
    const second = first.twin({ request: { via: 'out', method: 'POST', path: '/other', json: { to: 'other' } } });
    await second.preview();
    first.faults.reject({ status: 429, headers: { 'retry-after': '600' } });
    await first.start();
    await sleepsInATimer(first.id);
    await second.start();
    await sleepsInATimer(second.id);
    expect(await second.facts()).toMatch(/Waiting .* rate limit/);
    expect(first.faults.attempts).toEqual([first.to(1)]);
  });

  it('holds them back when a REST resource asks, too', async () => {
    const { server, paint } = await things();
    const { id, awaiting } = await project.client.run(paint('id = 2'), { id: project.newId() });
    server.onWrite(1, () => ({ status: 429, headers: { 'retry-after': '600' } }));
    await sleepsInATimer(await project.start(paint('id = 1')));
    const asked = server.requests.length;
    await project.client.approve(id, { digest: awaiting?.digest ?? '' });
    await sleepsInATimer(id);
    expect(server.requests).toHaveLength(asked);
  });
});
