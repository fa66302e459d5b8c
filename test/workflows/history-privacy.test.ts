import { resolve } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { Refusal } from '../../src/connectors/tasks/define.js';
import type { Job } from '../../src/domain/run/job.js';
import { startWorker } from '../../src/worker.js';
import { forTest } from '../connectors/open-effect.js';
import { newDesk } from '../connectors/tasks/desk.js';
import { startHttpApi } from '../support/http-api.js';
import { mailingThrough, useMailpit } from '../support/mailing.js';
import { Planned, step } from '../support/planning.js';
import { createDatabase, dialects, moveOrders, until, useProject } from '../support/project.js';
import { openSession } from '../support/project-shop.js';
import { startRestServer } from '../support/rest-server.js';
import { startSmtpProxy } from '../support/smtp-proxy.js';

const marker = 'IBAN-DE02-private';
const resources = { things: { path: '/things', pagination: 'link' } };
const noteThings: Job = { select: { from: 'crm.things', all: true }, update: { set: { note: 'x' } } };

function textOf(part: unknown): string {
  if (part instanceof Uint8Array) return Buffer.from(part).toString();
  return part !== null && typeof part === 'object' ? Object.values(part).map(textOf).join(' ') : String(part);
}

describe("an error that quotes a row is shown to the operator, and kept from Temporal's history", () => {
  const config = { tasks: resolve('test/connectors/tasks/tasks.ts'), timing: { retryInterval: '10ms' } };
  const project = useProject({ orders: 3, worker: false, config });
  const mailpit = useMailpit();
  let deliveries = 0;
  beforeAll(async () => {
    const event = async () => {
      if (++deliveries === 1) throw new Error(`cannot show ${marker}`);
    };
    const worker = await startWorker({
      config: project.configFile,
      deliverers: { echo: async () => ({ event }) },
      onNotice: (notice) => project.notices.push(notice),
    });
    return () => worker.stop();
  });

  /** `proof` shows that the history has got as far as the failure. */
  async function expectPrivate(id: string, proof: string, secret = marker) {
    const handle = project.temporal.workflow.getHandle(id);
    const text = await until(async () => {
      const all = textOf([await handle.fetchHistory(), (await handle.describe()).raw]);
      return all.includes(proof) && all;
    });
    expect(text).not.toContain(secret);
  }

  async function expectBlocked(id: string) {
    const { state, cause, report } = await project.client.wait(id);
    expect({ state, cause }).toEqual({ state: 'blocked', cause: expect.stringContaining(marker) });
    expect(report.facts).toContain(`Cause: ${cause}`);
    await expectPrivate(id, '"state":"blocked"');
  }

  it.runIf(dialects.includes('postgres'))('from SQL', async () => {
    const url = await createDatabase();
    const session = await openSession('postgres', url);
    await session.exec(`create table accounts (id integer primary key, iban text, note text);
      insert into accounts values (1, '${marker}', null);
      create function copy() returns trigger language plpgsql
        as $$ begin execute format('insert into %I default values', new.iban); return new; end $$;
      create trigger copy before update on accounts for each row execute function copy()`);
    await session.close();
    project.configure({ connections: { bank: { type: 'postgres', url } } });
    await expectBlocked(
      await project.start({ select: { from: 'bank.accounts', all: true }, update: { set: { note: 'x' } } }),
    );
  });

  it('from a REST resource, on each attempt', async () => {
    const server = await forTest(startRestServer([{ id: 1, iban: marker, note: '' }]));
    project.configure({ connections: { crm: { ...server.connection, resources } } });
    server.onWrite(1, () => ({ status: 403, body: server.records() }));
    await expectBlocked(await project.start(noteThings));
    server.hooks.meddle = () => ({ status: 503, body: server.records() });
    await expectBlocked(await project.start(noteThings));
  });

  it.each([
    ['a mail server', () => startSmtpProxy(mailpit()), 530],
    ['a request', () => startHttpApi(), 403],
  ])('from %s', async (_, start, status) => {
    const mailing = await mailingThrough(project, start(), 1);
    mailing.faults.reject({ status, text: `not for ${marker}` }, { times: 9 });
    await mailing.start();
    await expectBlocked(mailing.id);
  });

  it("from a task in a plan's step", async () => {
    newDesk().fail('put 1', () => {
      throw new Refusal(`no account ${marker}`, { everyItem: true });
    });
    const plan = await Planned.start(project, [step('label', 'bulk', { task: { name: 'labelOrders' } })]);
    const { run, report } = await plan.through('plan', 'label');
    expect(report.facts.join()).toContain(marker);
    await expectBlocked(run?.id ?? '');
    await expectPrivate(plan.id, '"state":"blocked"');
  });

  it("from a plan's model", async () => {
    const server = await forTest(startRestServer([]));
    server.hooks.meddle = () => ({ status: 503 });
    project.configure({ config: { model: { provider: 'openai-compatible', name: 'm', url: server.url } } });
    const plan = await Planned.start(project, [step('write', 'draft', { prompt: 'Write' })]);
    expect((await plan.through('plan')).report.headline).toContain('answered 503');
    await expectPrivate(plan.id, '"state":"needs_decision"', 'answered 503');
  });

  it("from the check of a plan's edited step", async () => {
    const upload = await project.client.upload('rows.csv', Buffer.from(`1,${marker}\n2,other\n`));
    const plan = await Planned.start(project, [step('find', 'query', { from: 'shop.orders', all: true })]);
    const input = { upload: upload.id, key: 'id', all: true };
    await expect(plan.client.edit(plan.id, 'find', { input })).rejects.toThrow(marker);
    await expectPrivate(plan.id, '"accepted":false');
  });

  it('and a prune takes it from the ledger', async () => {
    const { client } = project;
    const server = await forTest(startRestServer([]));
    project.configure({ connections: { crm: { ...server.connection, resources } } });
    server.edit(1, { id: 1, note: '' });
    server.onWrite(1, () => ({ status: 403, body: marker }));
    const { id } = await client.wait(await project.start(noteThings));
    await client.abort(id);
    expect(await client.notes.get('failure', id)).toContain(marker);
    await client.prune({ olderThan: '0', force: true });
    expect(await client.notes.get('failure', id)).toBeNull();
  });

  it('from a destination', async () => {
    const { id } = await project.client.run(moveOrders, { id: project.newId() });
    const subscription = await project.client.subscribe({ kind: 'run', id }, { kind: 'echo', address: {} });
    await until(() => deliveries > 1);
    expect(project.notices.join()).toContain(marker);
    const workflowId = await until(async () => {
      for await (const { workflowId } of project.temporal.workflow.list({ query: "WorkflowType = 'deliver'" }))
        if (workflowId.endsWith(`/${subscription.id}`)) return workflowId;
    });
    await expectPrivate(workflowId, 'was not delivered to echo');
  });
});
