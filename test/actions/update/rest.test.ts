import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import type { Job } from '../../../src/domain/run/job.js';
import { forTest } from '../../connectors/open-effect.js';
import { createProject, range, until, useProject } from '../../support/project.js';
import { startJsonServer, startRestServer } from '../../support/rest-server.js';

describe('REST resources', () => {
  const project = useProject();
  const run = (job: Job | string) => project.client.run(job, { id: project.newId(), yes: true });
  const undo = (id: string) => project.client.undo(id, { yes: true });
  const eventsOf = async (id: string, key: string) => (await project.client.journal(id, key)).map(({ event }) => event);

  describe('on json-server', () => {
    const contacts = range(1, 14).map((id) => ({
      id,
      customer: id > 12 ? 'Other' : 'ACME',
      status: id % 4 === 0 ? 'cancelled' : 'open',
      email: `c${id}@example.test`,
      tags: ['a', { n: id }],
      ...(id !== 4 && { address: [null, '', 'Old Street'][id % 3] }),
    }));
    async function serve(resource: object = {}, beforeWrite?: (path: string) => unknown) {
      const server = await forTest(startJsonServer({ contacts }, beforeWrite));
      const resources = { contacts: { path: '/contacts?_page=1&_limit=5', pagination: 'link', ...resource } };
      project.configure({ connections: { crm: { type: 'http', url: server.url, resources } } });
      return server;
    }
    const set = { address: 'Harbour Road', tags: '["moved"]' };
    const move: Job = { select: { from: 'crm.contacts', where: "customer = 'ACME'" }, update: { set } };

    it('the story ends as if the filter had been right from the start, and is undone exactly', async () => {
      const { client } = project;
      const id = project.newId();
      const server = await serve({ method: 'PUT' }, async (path) => {
        if (path !== '/contacts/9' || server.writes.length > 8) return;
        expect(await eventsOf(id, '9')).toEqual(['intent']);
        await client.say(id, 'that should have excluded cancelled contacts');
      });
      const preview = await client.run(move, { id });
      expect(preview.report.facts).toContain('status: open 9, cancelled 3');
      expect(preview.report.facts).toContainEqual(expect.stringContaining('crm.contacts gives only a weak ETag'));
      expect(server.writes).toEqual([]);

      await client.approve(id, { digest: preview.awaiting?.digest ?? '' });
      const paused = await client.wait(id);
      expect(paused).toMatchObject({
        state: 'paused',
        counts: { done: 9 },
        proposal: { impact: { undo: 2, drop: 1 } },
      });
      expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 9, undone: 2, excluded: 1 } });
      expect(server.writes).toEqual([...range(1, 9), 8, 4, 10, 11].map((key) => `/contacts/${key}`));
      expect(server.data().contacts).toStrictEqual(
        contacts.map((one) => (one.id <= 12 && one.status === 'open' ? { ...one, ...set, tags: ['moved'] } : one)),
      );

      expect(await undo(id)).toMatchObject({ clean: true, counts: { undone: 11 } });
      expect(server.data().contacts).toStrictEqual(contacts);
    });

    it('says so if a PATCH cannot take a field away again, and can finish by PUT', async () => {
      const server = await serve();
      const job = { ...move, select: { from: 'crm.contacts', where: 'id = 4 and address is null' } };
      const preview = await project.client.run(job, { dryRun: true });
      expect(preview.report.facts).toContainEqual(expect.stringContaining('Some records have no address yet'));
      const { id } = await run(job);
      const { clean, report } = await undo(id);
      expect([clean, report.lists[0]?.first[0]?.reason]).toEqual([
        false,
        expect.stringContaining('is null, not absent'),
      ]);

      const resources = { contacts: { path: '/contacts', pagination: 'none', removeBy: 'PUT' } };
      project.configure({ connections: { crm: { type: 'http', url: server.url, resources } } });
      await project.client.retry(id);
      expect(await project.client.wait(id)).toMatchObject({ clean: true, counts: { undone: 1 } });
      expect(server.data().contacts).toStrictEqual(contacts);
    });

    it('is driven by a file, and looked up in `with`', async () => {
      const server = await serve();
      const file = join(project.directory, 'moves.csv');
      writeFileSync(file, 'Mail,Street\nc2@example.test,Quay\nnobody@example.test,Pier\n');
      const update = { target: 'crm.contacts', match: { email: 'Mail' }, set: { address: '{{ Street }}' } };
      expect((await run({ select: { file }, update })).counts).toMatchObject({ done: 1, skipped: 1 });
      expect(server.writes).toEqual(['/contacts/2']);

      const lookup = { contact: { from: 'crm.contacts', match: { id: 'id' } } };
      const select = { from: 'shop.orders', where: "id < 4 and contact.address = 'Quay'", with: lookup };
      await run({ select, update: { set: { address: '{{ contact.address }}' } } });
      expect(await project.shop.writes()).toEqual([2]);
    });

    it('refuses pace.batch', async () => {
      await serve();
      await expect(run({ ...move, pace: { batch: 10 } })).rejects.toThrow(
        /^pace.batch: crm.contacts is a REST resource/,
      );
    });

    it('runs the example', async () => {
      const example = (name: string) => fileURLToPath(new URL(`../../../examples/rest/${name}`, import.meta.url));
      const read = (name: string) => parse(readFileSync(example(name), 'utf8'));
      const server = await forTest(startJsonServer(read('db.json')));
      project.configure({ connections: { crm: { ...read('holdpoint.yaml').connections.crm, url: server.url } } });
      expect((await run(example('job.yaml'))).clean).toBe(true);
      expect(server.data().contacts).toMatchObject([
        { owner: 'ben', credit: 1100 },
        { owner: 'ana' },
        { credit: 549.45 },
      ]);
    });
  });

  describe('on a server that misbehaves', () => {
    const things = [1, 2].map((id) => ({ id, price: 100, name: 'old' }));
    const raise: Job = {
      select: { from: 'crm.things', all: true },
      update: { set: { price: '{{ price | times: 1.1 }}' } },
    };
    async function serve({ etags = false, settleTime = '1m' } = {}) {
      const server = await forTest(startRestServer(things, { etags }));
      const resources = { things: { path: '/things', pagination: 'link' } };
      project.configure({ connections: { crm: { ...server.connection, resources, settleTime } } });
      return { ...server, prices: () => server.records().map(({ price }: { price: number }) => price) };
    }

    it('reads again after a 412, and yields only to an edit of its own fields', async () => {
      const server = await serve({ etags: true });
      const { facts } = (await project.client.run(raise, { dryRun: true })).report;
      expect(facts.join()).not.toContain('ETag');
      for (const [id, edit] of [
        [1, { name: 'new' }],
        [2, { price: 7 }],
      ] as const) {
        server.onWrite(id, (_, serve) => {
          server.edit(id, edit);
          return serve();
        });
      }
      expect((await run(raise)).counts).toMatchObject({ done: 1, skipped: 1 });
      expect([server.writes, server.prices()]).toEqual([['1'], [110, 7]]);
    });

    it('compares an undo with what the server really stored', async () => {
      const server = await serve();
      server.hooks.normalise = (record) => ({ ...record, name: String(record.name).toLowerCase() });
      const { id } = await run({ ...raise, update: { set: { name: 'NEW' } } });
      server.edit(2, { name: 'NEW' });
      expect((await undo(id)).counts).toMatchObject({ undone: 1, conflict: 1 });
      expect(server.records()).toMatchObject([{ name: 'old' }, { name: 'NEW' }]);
    });

    it('does not call a write done that the server ignored', async () => {
      const server = await serve();
      server.onWrite(1, () => ({ status: 200, body: things[0] }));
      expect(await run(raise)).toMatchObject({ clean: false, counts: { done: 1, failed: 1 } });
    });

    it('is slowed by rate limits, however many', async () => {
      const server = await serve();
      const limited = { status: 429, headers: { 'retry-after': '0' } };
      server.onWrite(1, () => limited, 4);
      const [others, limits] = [server.hooks.meddle, range(1, 4)];
      server.hooks.meddle = (request, serve) =>
        request.url.pathname === '/things/2' && limits.pop() ? limited : others(request, serve);
      expect(await run(raise)).toMatchObject({ clean: true, counts: { done: 2 } });
      expect([server.writes, limits]).toEqual([['1', '2'], []]);
    });

    it('settles a lost reply by reading back', async () => {
      const server = await serve();
      server.onWrite(1, (_, serve) => serve() && 'lost');
      const { id, clean } = await run(raise);
      expect([clean, server.writes, server.prices()]).toEqual([true, ['1', '2'], [110, 110]]);
      expect(await eventsOf(id, '1')).toEqual(['intent', 'no_answer', 'done']);
    });

    /** The first write of record 1 gets no reply, and lands when `land` is called. */
    function delayFirstWrite(server: Awaited<ReturnType<typeof serve>>) {
      const delayed: (() => unknown)[] = [];
      server.onWrite(1, (_, serve) => {
        delayed.push(serve);
        return 'lost';
      });
      return { sent: () => until(() => delayed[0]), land: () => delayed[0]?.() };
    }

    it('holds an undo back until a slow write has shown', async () => {
      const server = await serve();
      const slow = delayFirstWrite(server);
      const id = await project.start(raise);
      await slow.sent();
      const undoing = undo(id);
      await until(async () => (await project.client.status(id)).state === 'pausing');
      slow.land();
      expect(await undoing).toMatchObject({ clean: true, counts: { undone: 1, excluded: 1 } });
      expect([server.writes, server.prices()]).toEqual([
        ['1', '1'],
        [100, 100],
      ]);
    });

    it('knows a 412 on a retry for its own first write', async () => {
      const server = await serve({ etags: true, settleTime: '1500ms' });
      server.onWrite(1, (_, serve) => {
        slow.land();
        return serve();
      });
      const slow = delayFirstWrite(server);
      const { id, clean, report } = await run(raise);
      expect([clean, server.writes, server.prices()]).toEqual([true, ['1', '2'], [110, 110]]);
      expect((await eventsOf(id, '1')).at(-1)).toBe('landed_late');
      expect(report.facts.join()).not.toContain('could still land');
    });

    it('names a write that could still land, and finds it once it has overwritten an undo', async () => {
      const server = await serve({ settleTime: '1500ms' });
      const slow = delayFirstWrite(server);
      const { id } = await run(raise);
      expect(server.prices()).toEqual([110, 110]);
      expect((await undo(id)).report.facts.join()).toContain('could still land on 1 record (1)');
      const audited = async () =>
        (await project.client.audit('crm.Things', 1)).changes
          .filter(({ run }) => run === id)
          .map(({ kind, after, inDoubt }) => `${kind} ${after?.price}${inDoubt ? '?' : ''}`);
      expect(await audited()).toEqual(['write 110?', 'write 110', 'undo 100']);
      slow.land();
      expect(server.prices()).toEqual([110, 100]);
      expect(await undo(id)).toMatchObject({ clean: true, counts: { undone: 2 } });
      expect(server.prices()).toEqual([100, 100]);
      expect(await audited()).toEqual(['write 110', 'undo 100', 'write 110', 'undo 100']);
    });
  });
});

it('freezes each item once although the worker dies and the pages shift', async () => {
  const records = range(1, 450).map((id) => ({ id, group: id % 3 }));
  const server = await forTest(startRestServer(records, { pageSize: 100 }));
  const pagination = { type: 'page', param: 'page' };
  const things = { path: '/things?style=page', list: 'data', pagination, fields: { id: 'integer', group: 'integer' } };
  const own = await createProject({
    worker: false,
    connections: { crm: { ...server.connection, resources: { things } } },
    config: { timing: { heartbeatTimeout: '1s', retryInterval: '20ms' } },
  });
  const worker = await own.spawnWorker();
  const killed = new Promise<void>((resolve) => {
    server.hooks.meddle = async ({ url }, serve) => {
      if (url.searchParams.get('page') !== '3') return serve();
      server.hooks.meddle = (_, serve) => serve();
      await worker.kill();
      server.remove(1);
      resolve();
      return 'lost';
    };
  });
  const request = {
    via: 'crm',
    method: 'POST',
    path: '/counts',
    json: { size: '{{ items.size }}', of: '{{ group }}' },
  } as const;
  const job = { select: { from: 'crm.things', all: true, groupBy: 'group' }, request } as const;
  const previewing = own.client.run(job, { id: own.newId() });
  await killed;
  await own.startWorker();
  const { report } = await previewing;
  expect(report.lists[0]?.first.map(({ after }) => JSON.parse(String(after?.json)).size)).toEqual([150, 150, 150]);
});
