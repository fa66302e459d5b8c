import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Table } from '../../../../src/domain/connector.js';
import { absent, pick } from '../../../../src/domain/value.js';
import { type Meddler, restToken, startRestServer } from '../../../support/rest-server.js';
import { connectionsOf, forTest, refused } from '../../open-effect.js';
import { accepted, change, startChange } from '../../sql/targets.js';

const five = [1, 2, 3, 4, 5].map((id) => ({ id, name: `n${id}` }));
const fields = { id: 'any', name: 'text' };
const byCursor = {
  path: '/things?style=cursor',
  list: 'data',
  pagination: { type: 'cursor', param: 'after', next: 'meta.next' },
};
const byPage = { path: '/things?style=page', list: 'data', pagination: { type: 'page', param: 'page' } };

async function setUp(resource: object = {}, records: Parameters<typeof startRestServer>[0] = five, more: object = {}) {
  const server = await forTest(startRestServer(records, { etags: true }));
  const resources = { things: { path: '/things', pagination: 'link', ...resource } };
  const connections = connectionsOf({ crm: { ...server.connection, resources, ...more } });
  return { server, connections, open: async () => (await connections.resolve('crm.things')).table };
}

async function listed(table: Table) {
  const ids = [];
  for await (const rows of table.list?.(null) ?? []) ids.push(...rows.map(({ id }) => id));
  return ids;
}

describe('a list', () => {
  test.each([
    ['a Link header', {}],
    ['a cursor', byCursor],
    ['the last key', { ...byCursor, pagination: { type: 'cursor', param: 'after' } }],
    ['page numbers', byPage],
  ])('is followed by %s', async (_, resource) => {
    expect(await listed(await (await setUp(resource)).open())).toEqual([1, 2, 3, 4, 5]);
  });

  const page = (data: unknown, next?: unknown) => ({ status: 200, body: { data, meta: { next } } });
  test.each<[string, object, Meddler, RegExp]>([
    ['the same cursor', byCursor, ({ url }) => page([{ id: url.search }], 'same'), /does not advance at page 2/],
    ['new cursors to the same records', byCursor, () => page(five, Math.random()), /does not advance at page 2/],
    ['an ignored page number', byPage, () => page(five), /does not advance at page 2/],
    [
      'a slip in `next`',
      { ...byCursor, pagination: { ...byCursor.pagination, next: 'meta.nxt' } },
      (_, serve) => serve(),
      /another in meta.next/,
    ],
    ['a Link that `none` ignores', { pagination: 'none' }, (_, serve) => serve(), /another in its Link header/],
    ['a missing `list`', { ...byCursor, list: undefined }, (_, serve) => serve(), /Say in `list`.*data, meta/],
    ['a shared key', byCursor, () => page([{ id: 1 }, { id: 1, name: 'x' }]), /two different records have the key "1"/],
    ['a record with no key', byCursor, () => page([{ name: 'x' }]), /Check `key`/],
    ['an echoed token', {}, () => ({ status: 401, body: `bad ${restToken}` }), /answered 401: "bad \[secret\]"/],
  ])('with %s is an error', async (_, resource, meddle, message) => {
    const { server, open } = await setUp(resource);
    server.hooks.meddle = meddle;
    await expect(open()).rejects.toMatchObject({ code: 'bad_input', message: expect.stringMatching(message) });
  });

  test('sends nothing to another origin', async () => {
    const [{ server, open }, other] = [await setUp(), await forTest(startRestServer(five))];
    server.hooks.meddle = (_, serve) => ({ ...serve(), headers: { link: `<${other.url}/things>; rel=next` } });
    await expect(open()).rejects.toThrow(`leads to ${other.url}`);
    expect(other.requests).toEqual([]);
  });

  test('waits out a rate limit where it is, and takes a shifted record once', async () => {
    const { server, open } = await setUp({ fields });
    server.hooks.meddle = (_, serve) => {
      if (server.requests.length === 2) return { status: 429, headers: { 'retry-after': '0' } };
      return server.requests.length === 3 ? { ...serve(), body: five.slice(1, 4) } : serve();
    };
    expect(await listed(await open())).toEqual([1, 2, 3, 4, 5]);
    expect(server.requests.map(({ url }) => url.search)).toEqual(['', '?after=2', '?after=2', '?after=4']);
  });
});

describe('a record', () => {
  test('has its fields inferred', async () => {
    const { open } = await setUp({}, [
      { id: 1, a: 'x', b: 1, c: null, d: [] },
      { id: 2, b: 'one', e: true },
    ]);
    const kinds = (await open()).shape.columns.map(({ name, kind }) => `${name} ${kind}`);
    expect(kinds).toEqual(['id number', 'a text', 'b any', 'c any', 'd other', 'e boolean']);
  });

  test.each([{ method: 'PUT' }, { removeBy: 'PUT' }])('gets every value back exactly with %o', async (resource) => {
    const values = '"a":null,"b":"","c":1.10,"d":1e3,"e":{"z":[12345678901234567890],"1":"x"},"f":"[1]","kept":0.10';
    const json = `[{"id":9007199254740993,${values}},{"id":2,"g":"x"}]`;
    const { server, open } = await setUp(resource, json);
    const [table, original, names] = [await open(), server.json(), [...'abcdefg']];
    const key = { id: { decimal: '9007199254740993' } };
    const before = pick(accepted(await table.lock([key])).rows[0] ?? {}, names);
    expect(before).toMatchObject({ a: null, b: '', g: absent });
    accepted(await change(table, key, Object.fromEntries(names.map((name) => [name, 'new']))));
    expect(server.json()).toContain('"f":"new","kept":0.10,"g":"new"');
    accepted(await change(table, key, before));
    expect(server.json()).toBe(original);
  });

  test('keeps its key in its place in the URL', async () => {
    const ids = ['a/b', 'x?y=1#z', '$& %2e', 'Größe'];
    const { server, open } = await setUp(
      { fields },
      [...ids, '..', '../things', ''].map((id) => ({ id })),
    );
    const table = await open();
    for (const id of ids) accepted(await change(table, { id }, { name: 'new' }));
    for (const id of ['..', '../things', '']) expect(await table.lock([{ id }])).toMatchObject(refused('item', false));
    expect(server.writes).toEqual(ids);
    expect(server.requests.filter(({ target }) => !/^\/things\/[\w%]+$/.test(target))).toEqual([]);
  });

  test('is not taken for deleted when its path is wrong', async () => {
    const table = await (await setUp({ itemPath: '/thing/{key}' })).open();
    expect(await table.lock([{ id: 1 }])).toMatchObject(refused('connection', false));
    expect(await table.find(['id'], [{ id: 4 }])).toEqual([[five[3]]]);
  });

  test('is read out of an envelope and written in one', async () => {
    const { server, open } = await setUp({ fields, record: 'data', wrap: 'thing' });
    server.hooks.meddle = ({ method }) =>
      method === 'GET' ? { status: 200, body: { data: five[0] } } : { status: 204 };
    accepted(await change(await open(), { id: 1 }, { name: 'new' }));
    expect(server.requests.map(({ method, body }) => method + body)).toEqual([
      'GET',
      'PATCH{"thing":{"name":"new"}}',
      'GET',
    ]);
  });

  test('is not written by a worker that was frozen for half of settleTime', async () => {
    const { server, open } = await setUp({ fields });
    const locked = await startChange(await open(), { id: 1 }, { name: 'new' });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 30_001 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await locked.commit()).toMatchObject(refused('connection', true));
    expect(server.requests.map(({ method }) => method)).toEqual(['GET']);
  });

  test.each([202, 408, 502, 503, 504])('leaves a write in doubt after a %i', async (status) => {
    const { server, open } = await setUp({ fields });
    server.onWrite(1, () => ({ status }));
    await expect(change(await open(), { id: 1 }, { name: 'new' })).rejects.toThrow(`answered ${status}`);
  });

  test('believes a 500 only if the record is as it was', async () => {
    const { server, open } = await setUp({ fields });
    server.onWrite(1, () => ({ status: 500 }));
    server.onWrite(2, (_, serve) => ({ ...serve(), status: 500 }));
    expect(await change(await open(), { id: 1 }, { name: 'new' })).toMatchObject(refused('item', true));
    await expect(change(await open(), { id: 2 }, { name: 'new' })).rejects.toThrow('answered 500');
  });
});

test('the guards of a connection apply', async () => {
  const { connections } = await setUp({}, five, { writable: ['things.name'] });
  const { ref } = await connections.resolve('crm.things');
  expect(() => connections.checkWritable(ref, ['name'])).not.toThrow();
  expect(() => connections.checkWritable(ref, ['role'])).toThrow('does not list role as writable');
  expect(await connections.checkConnection('crm')).toMatch(/1 resource: things$/);

  const { connections: readOnly, server } = await setUp({}, five, { readOnly: true, tables: [] });
  expect(() => readOnly.checkWritable(ref, ['name'])).toThrow('is readOnly');
  await expect(readOnly.effect('crm', 'request')).rejects.toThrow('is readOnly');
  await expect(readOnly.resolve('crm.things')).rejects.toThrow('does not list the table things');
  await expect(readOnly.table(ref)).rejects.toThrow('Point it back');
  expect(server.requests).toEqual([]);
});
