import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { dump } from '../../ledger/stored.js';
import { Mailing, plug, timing, useMailpit } from '../../support/mailing.js';
import { ask, find, Planned, tell } from '../../support/planning.js';
import { createDatabase, createProject, type Dialect, dialects, until } from '../../support/project.js';
import { openSession } from '../../support/project-shop.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();
const ahead = expect.stringContaining("Temporal's history is ahead of the ledger");

async function backedUp({ ledger = 'sqlite' as Dialect, receipts = false } = {}) {
  const config: Record<string, unknown> = { timing };
  const project = await createProject({ ledger, orders: 3, worker: false, config });
  const mail = await startSmtpProxy(mailpit(), { receipts });
  plug(project, { out: mail });
  let worker = await project.startWorker();
  let backup = '';
  return {
    project,
    mail,
    mailing: new Mailing(project, mail),
    backUp() {
      backup = dump(ledger, project.ledgerUrl ?? join(project.stateDirectory, 'ledger.db'));
    },
    async restore() {
      await worker.stop();
      const place = ledger === 'postgres' ? await createDatabase() : join(project.stateDirectory, 'ledger.db');
      await project.client.close();
      if (ledger === 'postgres') config.ledger = place;
      else for (const suffix of ['', '-wal', '-shm']) rmSync(`${place}${suffix}`, { force: true });
      const session = await openSession(ledger, place);
      await session.exec(backup);
      await session.close();
      project.configure({ connections: { out: mail.connection } });
      project.client = await project.connect('ana');
      worker = await project.startWorker();
    },
  };
}

describe('a ledger that is restored from a backup', () => {
  it.each(dialects)('blocks a mailing that has gone on since, and repeats no mail, on %s', async (ledger) => {
    const { project, mailing, backUp, restore } = await backedUp({ ledger });
    const hold = mailing.hold(2, 'call');
    await mailing.start();
    await hold.reached();
    backUp();
    hold.release();
    await mailing.wait();
    await restore();

    expect(await mailing.wait()).toMatchObject({ state: 'blocked', cause: ahead, counts: { done: 1, pending: 0 } });
    expect(await mailing.facts()).toContain('with 3 done, and the ledger has 1');
    expect(await mailing.resume()).toMatchObject({ state: 'needs_decision', counts: { unknown: 2 } });
    expect((await project.client.run(mailing.job, { dryRun: true })).counts).toMatchObject({ duplicate: 3 });
    expect(await mailing.resolve('happened')).toMatchObject({ clean: true });
    expect(await mailing.received()).toEqual([1, 1, 1]);
  });

  it('takes no second approval for a list that is half sent, and finds its receipts', async () => {
    const { project, mailing, backUp, restore } = await backedUp({ receipts: true });
    const { awaiting } = await mailing.preview();
    backUp();
    const hold = mailing.hold(3, 'call');
    await mailing.start();
    await hold.reached();
    await project.temporal.workflow.getHandle(mailing.id).terminate();
    hold.release();
    await restore();

    const approval = project.client.approve(mailing.id, { digest: awaiting?.digest ?? '' });
    await expect(approval).rejects.toMatchObject({ message: ahead });
    expect(await mailing.resume()).toMatchObject({ clean: true });
    expect(await mailing.received()).toEqual([1, 1, 1]);
  });

  it('blocks the step of a plan whose run the backup never had', async () => {
    const { project, mail, backUp, restore } = await backedUp();
    const plan = await Planned.start(project, [
      find,
      ask,
      { ...tell, input: { ...tell.input, select: { step: 'find' } } },
    ]);
    await plan.through('plan');
    backUp();
    await plan.client.answer(plan.id, 'ask', 'Go');
    await plan.through('tell');
    await restore();

    await project.client.plan.answer(plan.id, 'ask', 'Go');
    expect(await project.client.plan.wait(plan.id)).toMatchObject({ state: 'blocked', run: { cause: ahead } });
    await project.client.plan.resume(plan.id);
    expect(await project.client.plan.wait(plan.id)).toMatchObject({ state: 'needs_decision' });
    expect(await plan.received(mail)).toEqual([1, 1, 1]);
  });

  it.each(['plan', 'run'])(
    'blocks a step whose mails went out after an edit, when its %s is approved',
    async (what) => {
      const { project, mail, backUp, restore } = await backedUp();
      const input = { ...tell.input, select: { step: 'find' } };
      const plan = await Planned.start(project, [find, { ...tell, input }]);
      const { awaiting, run } = await plan.through('plan');
      backUp();
      await plan.client.edit(plan.id, 'tell', { input: { ...input, subject: 'It has moved' } });
      await plan.through('plan', 'tell');
      await restore();

      const { client } = project;
      const approval =
        what === 'plan'
          ? client.plan.approve(plan.id, { digest: awaiting?.digest ?? '' })
          : client.approve(run?.id ?? '', { digest: run?.awaiting?.digest ?? '' });
      await expect(approval).rejects.toThrow();
      const blocked = await client.plan.wait(plan.id);
      expect(blocked).toMatchObject({ state: 'blocked', run: { cause: ahead, counts: { unknown: 3 } } });
      expect(blocked.report.facts.join()).not.toContain('Nothing is lost');
      await client.resolve(run?.id ?? '', {
        digest: blocked.run?.awaiting?.digest ?? '',
        keys: 'all',
        outcome: 'happened',
      });
      await client.plan.resume(plan.id);
      expect((await client.plan.wait(plan.id)).awaiting?.kind).toBe('acceptance');
      expect(await plan.received(mail)).toEqual([1, 1, 1]);
    },
  );

  it('blocks the same plan again after a second restore', async () => {
    const { project, mail, backUp, restore } = await backedUp();
    const input = { ...tell.input, select: { step: 'find' } };
    const plan = await Planned.start(project, [find, ask, { ...tell, input }]);
    await plan.through('plan');
    backUp();
    await plan.client.answer(plan.id, 'ask', 'Go');
    await plan.wait();
    await plan.client.edit(plan.id, 'tell', { input: { ...input, subject: 'It has moved' } });
    await plan.through('plan', 'tell');
    await restore();
    await project.client.plan.say(plan.id, 'wait');
    await project.client.plan.wait(plan.id);
    await restore();

    await project.client.plan.answer(plan.id, 'ask', 'Go');
    expect(await project.client.plan.wait(plan.id)).toMatchObject({ state: 'blocked', run: { cause: ahead } });
    expect(await plan.received(mail)).toEqual([1, 1, 1]);
  });

  it('blocks a mailing that is started again under the id of one that it lacks', async () => {
    const { mailing, backUp, restore } = await backedUp();
    backUp();
    await mailing.run();
    await restore();

    expect(await mailing.preview()).toMatchObject({ state: 'blocked', cause: ahead, counts: { unknown: 3 } });
    await mailing.resolve('happened', { keys: ['1', '2'] });
    await mailing.resolve('repeat');
    expect(await mailing.resume()).toMatchObject({ clean: true });
    expect(await mailing.received()).toEqual([1, 1, 2]);
  });

  it('blocks a change of rows whose workflow is still open, but no run that has not moved since', async () => {
    const { project, mailing, backUp, restore } = await backedUp();
    await mailing.preview();
    const { id } = await project.interruptAt(2, 'pause');
    backUp();
    const hold = project.hold(3);
    await project.client.resume(id);
    await hold.reached();
    await project.client.say(id, 'exclude id = 3');
    hold.release();
    await project.client.wait(id);
    await restore();

    await until(async () => (await project.client.status(id)).state === 'blocked');
    expect(await project.client.status(id)).toMatchObject({ cause: ahead });
    expect(await project.shop.writes()).toEqual([1, 2]);
    await project.client.resume(id);
    expect(await project.client.wait(id)).toMatchObject({ state: 'paused' });
    await project.client.resume(id);
    await project.client.wait(id);
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
    expect(await mailing.run()).toMatchObject({ clean: true });
    expect(await mailing.received()).toEqual([1, 1, 1]);
  });
});
