import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { startHttpApi } from '../../support/http-api.js';
import { plug, useMailpit } from '../../support/mailing.js';
import { cancelledIds, dialects, oldAddress, type Project, range, useProject } from '../../support/project.js';
import { api as apiSettings, tokens, useServer } from '../../surfaces/api/server.js';

const setAddress = { target: 'shop.orders', set: { address: '{{ address }}' } };

function save({ directory }: Project, name: string, ...lines: string[]): string {
  writeFileSync(join(directory, name), lines.map((line) => `${line}\r\n`).join(''));
  return join(directory, name);
}

describe.each(dialects)('a file, with target and ledger on %s', (target) => {
  const project = useProject({ target });

  it('is interrupted, corrected and undone from its stored copy', async () => {
    const { client, shop } = project;
    const original = await shop.orders();
    const rows = original.map(({ id, status, customer }) => `00${id};Straße ${id};${id},50;${status};${customer}`);
    const file = save(project, 'changes.csv', 'ID;Address;Price;Status;Customer', ...rows);
    const job = save(
      project,
      'job.yaml',
      `select: { file: changes.csv, key: id, where: "customer = 'ACME'" }`,
      'update: { target: shop.orders, set: { address: "{{ address }}", price: "{{ price }}", note: 01234 } }',
    );
    const id = project.newId();
    const hold = project.hold(38, 'commit');
    await client.run(job, { id, yes: true, detach: true });
    await hold.reached();
    expect((await client.run(job, { id, detach: true })).state).toBe('running');
    save(project, 'changes.csv', 'ID;Address;Price;Status;Customer', '42;Edited;0;open;ACME');
    await expect(client.run(job, { id })).rejects.toThrow(`Run ${id} exists, with another job, another file`);
    rmSync(file);

    await client.say(id, 'that should have excluded cancelled orders');
    hold.release();
    const paused = await client.wait(id);
    expect(await shop.writes()).toEqual(range(1, 38));
    expect(paused.proposal?.impact).toEqual({ undo: 6, redo: 0, drop: 0, add: 0 });
    expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 35, undone: 6 } });
    await project.accept(await client.amend(id, { include: 'id = 42' }));
    expect(await shop.orders()).toEqual(
      original.map((order) =>
        order.id > 42 || cancelledIds.includes(order.id)
          ? order
          : { ...order, address: `Straße ${order.id}`, price: order.id + 0.5, note: '01234' },
      ),
    );

    expect(await client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 42 } });
    expect(await shop.orders()).toEqual(original);
  });

  it('fits cells to columns of dates and booleans', async () => {
    const { client, shop } = project;
    await shop.exec('alter table orders add column due date; alter table orders add column paid boolean');
    const { id: upload } = await client.upload('due.csv', Readable.from(['id;due;paid\n1;03.04.2026;ja\n', '2;;nein']));
    const update = { target: 'shop.orders', set: { due: '{{ due }}', paid: '{{ paid }}' } };
    expect((await client.run({ select: { upload }, update }, { id: project.newId(), yes: true })).clean).toBe(true);
    expect(await shop.ids("due = '2026-04-03' and paid")).toEqual([1]);
    expect(await shop.ids('due is null and not paid')).toEqual([2]);
  });
});

describe('a file', () => {
  const project = useProject({ config: { api: apiSettings } });
  const server = useServer(project);
  const mailpit = useMailpit();

  async function approved(job: Job): Promise<boolean> {
    const { id, awaiting } = await project.client.run(job, { id: project.newId() });
    await project.client.approve(id, { digest: awaiting?.digest ?? '' });
    return (await project.client.wait(id)).clean;
  }

  it('drives one mail for each group, with a lookup', async () => {
    const url = `smtp://127.0.0.1:${mailpit().smtpPort}`;
    project.configure({ connections: { mail: { type: 'smtp', url, from: 'shop@example.test' } } });
    const file = save(project, 'owed.csv', 'Buyer ID;Amount', '1;1,50', '2;3', '01;2,25', '3;9');
    const job: Job = {
      select: {
        file,
        with: { buyer: { from: 'shop.customers', match: { id: 'buyer_id' } } },
        where: "buyer.name like 'ACME%'",
        groupBy: 'buyer_id',
      },
      send: {
        via: 'mail',
        to: 'buyer{{ buyer.id }}@example.test',
        subject: '{{ items | sum: "amount" }}',
        text: 'Owed',
      },
    };
    expect(await approved(job)).toBe(true);
    const mails = (await mailpit().mails()).map(({ To, Subject }) => `${To?.[0]?.Address} ${Subject}`);
    expect(mails.sort()).toEqual(['buyer1@example.test 3.75', 'buyer2@example.test 3']);
  });

  it('drives requests', async () => {
    const api = await startHttpApi();
    plug(project, { pay: api });
    const file = save(project, 'refunds.csv', 'to;amount;zip;code;note', 'a;1.234,5;01234;7;');
    const json = { to: '{{ to }}', amount: '{{ amount }}', zip: '{{ zip }}', code: '{{ code }}', note: '{{ note }}' };
    const request = { via: 'pay', method: 'POST', path: '/notices', json } as const;
    const select = { file, key: 'to', text: 'code' };
    await expect(approved({ select, request })).rejects.toThrow('row 2: the cell "note" is empty');
    expect(await approved({ select: { ...select, empty: 'clear' }, request })).toBe(true);
    expect(api.effects.map(({ json }) => json)).toEqual([
      { to: 'a', amount: 1234.5, zip: '01234', code: '7', note: null },
    ]);
  });

  it('is uploaded through the API by whoever may propose, up to the limit', async () => {
    const [path, content] = ['/uploads?name=changes.csv', 'id;address\n4;Pier 4'];
    expect((await server.post('vic', path, content)).status).toBe(403);
    const { body: upload } = await server.post('pat', path, content);
    const job = { select: { upload: upload.id }, update: setAddress };
    const { body: run } = await server.post('ada', '/runs', { id: project.newId(), job, yes: true });
    await project.client.wait(run.id);
    expect(await project.shop.ids("address = 'Pier 4'")).toEqual([4]);

    const headers = { authorization: `Bearer ${tokens.pat.token}`, 'content-length': 2 ** 30 + 1 };
    const oversized = request(`${server.url}/api/v1${path}`, { method: 'POST', headers });
    oversized.on('error', () => {}).flushHeaders();
    const [answer] = await once(oversized, 'response');
    oversized.destroy();
    expect(answer.statusCode).toBe(413);
  });

  it('leaves no run when it is refused', async () => {
    const file = save(project, 'twice.csv', 'id,address', '1,A', '1,B');
    const id = project.newId();
    await expect(project.client.run({ select: { file }, update: setAddress }, { id, yes: true })).rejects.toThrow(
      'row 3',
    );
    await expect(project.client.status(id)).rejects.toMatchObject({ code: 'not_found' });
    expect(await project.shop.writes()).toEqual([]);
  });

  it('keeps a correction from reading what is unclear', async () => {
    const { client, shop } = project;
    const file = save(project, 'mixed.csv', 'id;address;price;batch', '1;A;1.234;a', '1;B;2;b', '2;;3;c');
    const job = { select: { file, where: "batch = 'a'" }, update: setAddress };
    const { id } = await client.run(job, { id: project.newId(), yes: true });
    await expect(client.amend(id, { set: { price: '{{ price }}' } })).rejects.toThrow('in row 2, "1.234" may be');
    for (const [batch, cause] of [
      ['b', 'row 3: duplicate key'],
      ['c', `would replace '${oldAddress}'`],
    ]) {
      const paused = await client.amend(id, { include: `batch = '${batch}'` });
      expect(paused.proposal).toBeNull();
      expect(paused.report.facts.join('\n')).toContain(cause);
    }
    expect(await shop.writes()).toEqual([1]);
  });

  it('is the source of the example', async () => {
    const { client, shop } = project;
    await shop.exec('update orders set id = id + 1000');
    const example = fileURLToPath(new URL('../../../examples/from-a-file/job.yaml', import.meta.url));
    expect((await client.run(example, { id: project.newId(), yes: true })).clean).toBe(true);
    expect((await shop.orders()).slice(0, 3)).toMatchObject([
      { address: 'Große Straße 5, 01067 Dresden', price: 1249.9 },
      { address: 'İstiklal Caddesi 12, 34433 İstanbul', price: 2 },
      { address: oldAddress, price: 19.99 },
    ]);
  });
});
