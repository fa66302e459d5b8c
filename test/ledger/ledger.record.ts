// Run by `npm run record-ledger`. It stores a ledger of the current format, and never replaces a stored one.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/index.js';
import { currentFormat } from '../../src/ledger/migrations.js';
import { plug, timing, useMailpit } from '../support/mailing.js';
import { move, ordersWhere, step, tell } from '../support/planning.js';
import { createProject, dialects, moveOrders, until } from '../support/project.js';
import { startSmtpProxy } from '../support/smtp-proxy.js';
import { dump, placesOf, storedFile, storedIds } from './stored.js';

const mailpit = useMailpit();
const moving = (where: string) => ({ ...moveOrders, select: ordersWhere(where) });

it.for(dialects)('a ledger on %s with work in every state', async (dialect, { skip }) => {
  skip(existsSync(storedFile(currentFormat, dialect, 'ledger')), 'This format is stored already.');
  const ids = storedIds(currentFormat, dialect);
  const project = await createProject({ target: dialect, orders: 18, worker: false, config: { timing } });
  const { client } = project;
  const mail = await startSmtpProxy(mailpit(), { receipts: false });
  plug(project, { out: mail });
  const worker = await project.spawnWorker();

  await client.run(moving('id in (17, 18)'), { id: ids.pruned, yes: true });
  await client.prune({ olderThan: '0', force: true });

  await project.shop.exec(`create table teams (id integer primary key);
    create table members (id integer primary key, team_id integer references teams (id));
    insert into teams values (1); insert into members values (1, 1)`);
  await client.run(
    { select: { from: 'shop.teams', all: true }, delete: { cascade: true } },
    { id: ids.cascade, yes: true },
  );

  const beforeThird = project.hold(3);
  await project.start(moving('id <= 4'), { id: ids.paused });
  await beforeThird.reached();
  await client.say(ids.paused, 'exclude id = 1');
  beforeThird.release();
  expect(await client.wait(ids.paused)).toMatchObject({ state: 'paused', proposal: { impact: { undo: 1 } } });

  await client.run(moving('id in (5, 6)'), { id: ids.awaiting });
  await client.run(moving('id in (7, 8)'), { id: ids.completed, yes: true });
  await client.subscribe({ kind: 'run', id: ids.completed }, { kind: 'nowhere', address: {} });
  await client.notes.add('threads', 'first', { run: ids.completed });

  const file = join(project.directory, 'notes.csv');
  writeFileSync(file, 'id,note\n9,nine\n10,ten\n11,eleven\n');
  const update = { target: 'shop.orders', set: { note: '{{ note }}' } };
  const fromFile = { select: { file, key: 'id', where: 'id < 11' }, update, pace: { trial: 1 } };
  expect(await client.run(fromFile, { id: ids.file, yes: true })).toMatchObject({ state: 'paused' });

  const steps = [step('find', 'query', ordersWhere('id in (12, 13)')), move, tell];
  await client.plan.start({ goal: 'Move the orders', steps }, { id: ids.plan });
  for (const _ of ['plan', 'move']) {
    await client.plan.approve(ids.plan, { digest: (await client.plan.wait(ids.plan)).awaiting?.digest ?? '' });
  }
  expect(await client.plan.wait(ids.plan)).toMatchObject({ awaiting: { step: 'tell' } });

  mail.faults.drop('after', { to: `order2@${ids.mail}.test` });
  mail.faults.reject({ status: 550 }, { to: `order3@${ids.mail}.test` });
  const send = { via: 'out', to: `order{{ id }}@${ids.mail}.test`, subject: 'Moved', text: 'It has moved.' };
  const { awaiting } = await client.run({ select: ordersWhere('id <= 3'), send }, { id: ids.mail });
  await client.approve(ids.mail, { digest: awaiting?.digest ?? '' });
  expect(await client.wait(ids.mail)).toMatchObject({ counts: { done: 1, unknown: 1, failed: 1 } });

  const unreported = project.hold(15, 'committed');
  await project.start(moving('id between 14 and 16'), { id: ids.intent });
  await unreported.reached();
  await worker.kill();
  await until(async () => (await client.progress(ids.intent)).counts.started === 1);

  const ledger = loadConfig(project.configFile).ledger();
  const places = placesOf(project);
  const store = (part: 'ledger' | 'shop', location: string): void => {
    const sql = places.reduce((text, [name, identity]) => text.replaceAll(identity, name), dump(dialect, location));
    expect(sql).not.toMatch(/127\.0\.0\.1|holdpoint-project-/);
    writeFileSync(storedFile(currentFormat, dialect, part), sql, { flag: 'wx' });
  };
  store('ledger', ledger.type === 'sqlite' ? ledger.file : ledger.url);
  store('shop', project.shop.location);
});
