import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startServices } from '../../../src/runtime/services.js';
import { cancelledIds, moveOrders, newAddress, range, until, useProject } from '../../support/project.js';
import { api, eventsOf, type Person, type StreamEvent, threeOrders, tokens, useServer } from './server.js';

const project = useProject({ config: { api } });
const server = useServer(project);

async function preview(who: Person = 'pat', job: object = threeOrders) {
  const { status, body } = await server.post(who, '/runs', { id: project.newId(), job });
  expect(status, body.detail).toBe(201);
  return { id: body.id, run: `/runs/${body.id}`, digest: body.awaiting?.digest, view: body };
}
const rest = async (run: string) => (await server.get('vic', `${run}/wait?timeout=60`)).body;
const runCount = async () => (await project.client.stats()).runs;

describe('runs', () => {
  it('play the 41 orders to the end, with a stream that resumes', async () => {
    const { shop } = project;
    const original = await shop.orders();
    const { run, digest, view } = await preview('pat', moveOrders);
    expect(view.report.facts).toContain('status: open 35, cancelled 6');
    const stream = (headers = {}) =>
      server.request('vic', `${run}/events`, { headers: { accept: 'text/event-stream', ...headers } });

    const hold = project.hold(38, 'commit');
    await server.post('ada', `${run}/approve`, { digest });
    await hold.reached();
    const seen: StreamEvent[] = [];
    for await (const event of eventsOf(await stream())) {
      seen.push(event);
      if (event.data.counts?.done === 37) break;
    }
    expect(seen.map(({ event, id }) => id ?? event)).toEqual(['1', '2', '3', 'progress']);
    expect((await server.get('vic', `${run}/wait?timeout=0`)).status).toBe(202);

    const said = await server.post('pat', `${run}/messages`, { text: 'that should have excluded cancelled orders' });
    expect(said.body.state).toBe('pausing');
    expect(await shop.writes()).toEqual(range(1, 37));
    hold.release();
    const paused = await rest(run);
    expect(await shop.writes()).toEqual(range(1, 38));
    expect(paused.report.headline).toBe('Paused: 38 of 41 done. The correction hits 6 of those.');
    const { items } = (await server.get('vic', `${run}/items?change=undo`)).body;
    expect(items).toMatchObject(cancelledIds.map((key) => ({ key: `${key}` })));

    const resumed = await stream({ 'last-event-id': '3' });
    const { command } = paused.report.choices[0];
    expect((await server.post('ben', `${run}/decide`, command)).status).toBe(200);
    const states: string[] = [];
    for await (const { id, data } of eventsOf(resumed)) if (id) states.push(`${id} ${data.status?.state}`);
    expect(states).toEqual(['4 pausing', '5 paused', '6 running', '7 completed']);
    expect((await stream({ 'last-event-id': '7' })).status).toBe(204);
    expect((await server.post('ada', `${run}/decide`, command)).status).toBe(409);

    expect((await server.get('vic', run)).body).toMatchObject({ clean: true, counts: { done: 35, undone: 6 } });
    expect(await shop.orders()).toEqual(
      original.map((order) =>
        order.customer === 'ACME' && order.status === 'open' ? { ...order, address: newAddress } : order,
      ),
    );
    expect((await server.get('vic', `${run}/history`)).body).toMatchObject({
      author: 'pat',
      messages: [{ actor: 'pat' }],
      decisions: [
        { actor: 'ada', command: { type: 'approve' } },
        { actor: 'ben', command: { type: 'accept' } },
      ],
    });
  });

  it('act once on a request that is repeated', async () => {
    const key = (name: string) => ({ 'idempotency-key': `${project.directory}/${name}` });
    const starts = await Promise.all([1, 2].map(() => server.post('ada', '/runs', { job: threeOrders }, key('start'))));
    expect(starts.map(({ status }) => status).sort()).toEqual([200, 201]);
    const { id, awaiting } = starts[0]?.body ?? {};
    expect((await server.post('ada', '/runs', { id, job: moveOrders })).status).toBe(409);

    const run = `/runs/${id}`;
    const approve = () => server.post('ada', `${run}/approve`, { digest: awaiting.digest }, key('approve'));
    expect((await approve()).status).toBe(200);
    await rest(run);
    expect((await approve()).status).toBe(200);
    for (const _ of [1, 2]) await server.post('ada', `${run}/undo`, { yes: true }, key('undo'));
    const reused = await server.post('ada', `${run}/messages`, { text: 'stop' }, key('undo'));
    expect(reused).toMatchObject({ status: 422, body: { code: 'key_reused' } });
    expect((await project.client.history(id)).messages).toHaveLength(1);
    expect(await project.shop.writes()).toEqual([1, 2, 3, 3, 2, 1]);
  });

  it('page by cursor, and export items that no spreadsheet runs', async () => {
    const { id, run } = await preview('pat', { ...threeOrders, update: { set: { address: '=1+1' } } });
    const first = (await server.get('vic', `${run}/items?limit=2`)).body;
    const second = (await server.get('vic', `${run}/items?limit=2&after=${first.next}`)).body;
    expect([...first.items, ...second.items].map(({ key }) => key)).toEqual(['1', '2', '3']);
    expect(second.next).toBeNull();

    const newer = await preview();
    const page = (await server.get('vic', '/runs?limit=1')).body;
    expect(page).toMatchObject({ runs: [{ id: newer.id }], next: newer.id });
    expect((await server.get('vic', `/runs?limit=1&after=${page.next}`)).body.runs).toMatchObject([{ id }]);

    const csv = await server.request('vic', `${run}/export`);
    expect(csv.headers.get('content-type')).toBe('text/csv; charset=utf-8');
    expect((await csv.text()).match(/,'=1\+1,/g)).toHaveLength(3);
    const lines = (await (await server.request('vic', `${run}/export?format=jsonl`)).text()).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toEqual([...first.items, ...second.items]);
  });

  it('start a saved job with parameters, and leave nothing of a dry run', async () => {
    const job = { ...moveOrders, select: { from: 'shop.orders', where: 'id <= :last' } };
    writeFileSync(join(project.directory, 'move.json'), JSON.stringify(job));
    project.configure({ config: { jobs: { move: 'move.json' } } });
    expect((await server.get('vic', '/jobs')).body.jobs).toMatchObject([{ name: 'move', params: [{ name: 'last' }] }]);
    const before = await runCount();
    const dry = await server.post('pat', '/jobs/move/runs', { params: { last: 5 }, dryRun: true });
    expect(dry).toMatchObject({ status: 200, body: { total: 5, awaiting: null } });
    expect((await server.post('pat', '/jobs/move.json/runs')).status).toBe(404);
    expect(await runCount()).toBe(before);
    const { body } = await server.post('ada', '/jobs/move/runs', { params: { last: 2 }, yes: true });
    await rest(`/runs/${body.id}`);
    expect(await project.shop.writes()).toEqual([1, 2]);
  });
});

describe('the server', () => {
  it('shows what jobs may reach, and whether a worker is up', async () => {
    project.configure({ shop: { tables: ['orders'], writable: ['address'] } });
    expect((await server.get('vic', '/connections')).body).toEqual({ connections: [{ name: 'shop', type: 'sqlite' }] });
    expect((await server.get('vic', '/connections/shop/tables')).body).toEqual({ tables: ['orders'] });
    const { columns } = (await server.get('vic', '/connections/shop/tables/orders')).body;
    expect(columns.filter(({ writable }: { writable: boolean }) => writable)).toMatchObject([{ name: 'address' }]);
    expect((await server.get('vic', '/connections/shop/tables/customers')).status).toBe(400);
    expect((await server.get('vic', '/health')).body).toMatchObject({ temporal: true, worker: true });
  });

  it.each([
    ['a path as the job', { job: 'holdpoint.yaml' }, 400, 'job: must be a set of keys'],
    ['a path in the job', { job: { ...moveOrders, select: { file: 'shop.db' } } }, 400, 'cannot name a path'],
    ['another connection', { job: { ...moveOrders, select: { from: 'erp.orders', all: true } } }, 400, 'no connection'],
    ['a misspelt key', { job: moveOrders, dryrun: true }, 400, 'did you mean `dryRun`'],
    ['broken JSON', '{"job":', 400, 'not JSON'],
    ['a key twice', '{"id":"a","id":"b"}', 400, 'Duplicate key'],
    ['a number that would be rounded', '{"params":{"n":9007199254740993}}', 400, 'Put it in quotes'],
    ['deep nesting', `${'['.repeat(100)}${']'.repeat(100)}`, 400, 'nested'],
    ['a large body', { job: 'x'.repeat(1 << 20) }, 413, 'bytes at most'],
  ])('refuses %s', async (_, body, status, cause) => {
    const before = await runCount();
    const answer = await server.post('ada', '/runs', body);
    expect(answer.headers.get('content-type')).toBe('application/problem+json');
    expect(answer).toMatchObject({ status, body: { status, detail: expect.stringContaining(cause) } });
    expect(await runCount()).toBe(before);
  });

  it('limits a body of unknown length too', async () => {
    const body = new Blob(['x'.repeat(2 << 20)]).stream();
    expect((await server.request('ada', '/runs', { method: 'POST', body, duplex: 'half' })).status).toBe(413);
  });

  it('refuses an upload that is a form, whose lines would become rows', async () => {
    const body = new FormData();
    body.set('file', new Blob(['id\n1']), 'ids.csv');
    const answer = await server.request('pat', '/uploads?name=ids.csv', { method: 'POST', body });
    expect(await answer.json()).toMatchObject({ status: 400, detail: expect.stringContaining('--data-binary') });
  });

  it("keeps a variable's name in a job as text", async () => {
    const address = `\${PATH}`;
    const job = { ...threeOrders, update: { set: { address } } };
    const { body } = await server.post('pat', '/runs', { job, dryRun: true });
    expect(body.report.lists[0].first[0].after).toEqual({ address });
  });
});

describe('access', () => {
  it('lets no missing token and no low role change anything, on any route of the OpenAPI document', async () => {
    const { id, run, digest } = await preview();
    const before = await runCount();
    const document = (await server.get('vic', '/openapi.json')).body;
    expect(document.components.schemas.Job.properties).toHaveProperty('select');
    const paths: Record<string, object> = document.paths;
    expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/api/v1/runs', '/api/v1/runs/{id}/messages']));
    for (const [template, methods] of Object.entries(paths)) {
      const path = template.replace('/api/v1', '').replace('{id}', id);
      const body = path.endsWith('messages') ? { text: 'stop' } : { digest };
      if ('get' in methods) expect((await server.get(null, path)).status, path).toBe(401);
      if (!('post' in methods)) continue;
      expect((await server.post(null, path, body)).status, path).toBe(401);
      expect((await server.post(null, path, body, { authorization: 'Bearer guess' })).status, path).toBe(401);
      expect((await server.post('vic', path, body)).status, path).toBe(403);
    }
    for (const verb of ['approve', 'resume', 'abort', 'retry', 'resolve', 'decide']) {
      expect((await server.post('pat', `${run}/${verb}`, { digest })).status, verb).toBe(403);
    }
    expect((await server.post('pat', `${run}/undo`, { yes: true })).status).toBe(403);
    expect((await server.post('pat', '/runs', { id, job: threeOrders, yes: true })).status).toBe(403);

    expect(await project.client.history(id)).toMatchObject({ messages: [], decisions: [] });
    expect((await server.get('vic', run)).body.awaiting).toEqual({ kind: 'approval', digest });
    expect(await runCount()).toBe(before);
    expect(await project.shop.writes()).toEqual([]);
  });

  it('refuses a foreign Host or Origin, unless the config lists it', async () => {
    const statusWith = async (headers: object) => {
      const authorization = `Bearer ${tokens.vic.token}`;
      const asked = request(`${server.url}/api/v1/me`, { headers: { authorization, ...headers } }).end();
      const [response] = (await once(asked, 'response')) as [IncomingMessage];
      return response.resume().statusCode;
    };
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(await statusWith({ origin: server.url })).toBe(200);
    expect(await statusWith({ host: 'shop.example.test' })).toBe(403);
    expect(await statusWith({ origin: 'https://shop.example.test' })).toBe(403);
    expect(await statusWith({ origin: 'null' })).toBe(403);
    expect((await fetch(`${server.url}/healthz`)).status).toBe(200);

    project.configure({ config: { api: { ...api, origins: ['https://shop.example.test'] } } });
    const allowed = await server.get('vic', '/me', { origin: 'https://shop.example.test' });
    expect(allowed.headers.get('access-control-allow-origin')).toBe('https://shop.example.test');
  });

  it('revokes a token at once, and keeps its tokens while the config is broken', async () => {
    project.configure({ config: { api: { port: 0, tokens: { ada: tokens.ada } } } });
    expect((await server.get('ben', '/me')).status).toBe(401);
    writeFileSync(project.configFile, 'api: [');
    expect((await server.get('ada', '/me')).body).toEqual({ name: 'ada', role: 'approve' });
    expect((await server.get('ben', '/me')).status).toBe(401);
  });

  it('makes a token that only its owner can read, if none is configured', async () => {
    project.configure({ config: { api: { port: 0 } } });
    const { listed, stop } = await startServices({ config: project.configFile });
    onTestFinished(stop);
    const file = join(project.stateDirectory, 'api-token');
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const me = (headers = {}) => fetch(`${listed[0]?.address}/api/v1/me`, { headers });
    expect((await me()).status).toBe(401);
    expect((await me({ authorization: `Bearer ${readFileSync(file, 'utf8').trim()}` })).status).toBe(200);
  });

  it('can demand a second person, on every surface and for corrections that write', async () => {
    project.configure({ config: { approval: { secondPerson: true } } });
    const { id, run, digest } = await preview('ada');
    const own = await server.post('ada', `${run}/approve`, { digest });
    expect(own).toMatchObject({ status: 409, body: { detail: expect.stringContaining('a second person') } });
    await expect(project.client.as('Ada').approve(id, { digest })).rejects.toThrow('a second person');
    expect(await project.shop.writes()).toEqual([]);
    await server.post('ben', `${run}/approve`, { digest });
    await rest(run);

    const accept = async (who: Person, { awaiting }: { awaiting: { digest: string } }, keepDone = false) =>
      (await server.post(who, `${run}/resume`, { accept: true, digest: awaiting.digest, keepDone })).status;
    const narrower = (await server.post('ben', `${run}/amend`, { exclude: 'id = 1' })).body;
    expect(await accept('ben', narrower)).toBe(409);
    expect(await accept('ben', narrower, true)).toBe(200);
    await rest(run);
    const other = (await server.post('ben', `${run}/amend`, { set: { address: 'Elsewhere' } })).body;
    expect(await accept('ben', other, true)).toBe(409);
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
    expect(await accept('ada', other)).toBe(200);
    expect(await rest(run)).toMatchObject({ state: 'completed' });
  });
});

describe('webhooks', () => {
  it('are signed, come when a run needs a person and when it ends, and are tried again', async () => {
    const secret = `whsec_${Buffer.from('a secret of thirty-two bytes, ok').toString('base64')}`;
    const got: { id: unknown; at: number; payload: unknown }[] = [];
    const receiver = createServer(async (asked, answer) => {
      const payload = new Webhook(secret).verify(await text(asked), asked.headers as Record<string, string>);
      got.push({ id: asked.headers['webhook-id'], at: Date.now(), payload });
      answer.writeHead(got.length === 1 ? 429 : 204, { 'retry-after': '2' }).end();
    }).listen(0, '127.0.0.1');
    await once(receiver, 'listening');
    onTestFinished(() => void receiver.close().closeAllConnections());
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/hook`;
    project.configure({ config: { webhooks: { ops: { url, secret } } } });

    const { id, run, digest } = await preview();
    await until(() => got.length === 2);
    await server.post('ada', `${run}/approve`, { digest });
    await until(() => got.length === 3);
    const [refused, asked, ended] = got;
    expect(asked).toMatchObject({
      id: refused?.id,
      payload: { type: 'run.needs_person', data: { awaiting: { digest } } },
    });
    expect(Number(asked?.at) - Number(refused?.at)).toBeGreaterThan(1900);
    expect(ended?.payload).toMatchObject({ type: 'run.ended', data: { id, clean: true } });
    expect(ended?.id).not.toBe(asked?.id);
    expect(JSON.stringify(got)).not.toContain(newAddress);
    expect(JSON.stringify(await project.client.subscriptions())).not.toMatch(/whsec|127\.0\.0\.1/);
  });
});
