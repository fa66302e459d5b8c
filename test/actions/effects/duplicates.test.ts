import { describe, expect, it } from 'vitest';
import { startHttpApi } from '../../support/http-api.js';
import { startPostmark } from '../../support/mail-apis.js';
import { mailingThrough, timing, useMailpit } from '../../support/mailing.js';
import { dialects, until, useProject } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();

describe.each(dialects)('the same job at the same time, with the ledger on %s', (ledger) => {
  const project = useProject({ ledger, orders: 5, config: { timing } });

  it('sends each mail once', async () => {
    const first = await mailingThrough(project, startSmtpProxy(mailpit()), 5);
    const all = [first, first.twin(), first.twin()];
    const holds = all.map((mailing) => mailing.hold(1, 'intent'));
    await Promise.all(all.map((mailing) => mailing.start()));
    for (const hold of holds) await hold.reached();
    project.releaseHolds();
    const views = await Promise.all(all.map((mailing) => mailing.wait()));
    expect(await first.received()).toEqual([1, 1, 1, 1, 1]);
    expect(views.map(({ clean }) => clean)).toEqual([true, true, true]);
    expect(views.reduce((sum, { counts }) => sum + counts.done, 0)).toBe(5);
  });

  it('sends one more, not two, when two runs are approved with again', async () => {
    const first = await mailingThrough(project, startHttpApi(), 2);
    await first.run();
    const twins = [first.twin(), first.twin()];
    for (const twin of twins) await twin.preview();
    await Promise.all(twins.map((twin) => twin.run(true)));
    expect(await first.received()).toEqual([2, 2]);
  });
});

describe('the duplicate guard', () => {
  const project = useProject({ orders: 5, config: { timing } });

  it('lists what an earlier run sent, and sends only what again names', async () => {
    const first = await mailingThrough(project, startSmtpProxy(mailpit()));
    await first.run();
    const second = first.twin();
    expect((await second.preview()).counts).toMatchObject({ pending: 0, duplicate: 3 });
    expect((await second.items())[0]?.reason).toBe(`the same as item 1 of run ${first.id}`);
    await expect(second.start(['9'])).rejects.toThrow('no item with the key "9"');
    expect(await second.run()).toMatchObject({ clean: true, counts: { duplicate: 3 } });
    expect(await first.received()).toEqual([1, 1, 1]);

    expect((await first.twin().run(['2'])).counts).toMatchObject({ done: 1, duplicate: 2 });
    expect(await first.received()).toEqual([1, 2, 1]);
    await first.twin().run(true);
    expect(await first.received()).toEqual([2, 3, 2]);
  });

  it('grants again only to the duplicates that the preview showed', async () => {
    const first = await mailingThrough(project, startHttpApi(), 2);
    await first.twin({ select: { from: 'shop.orders', where: 'id = 1' } }).run();
    await first.preview();
    await first.twin().run();
    await first.run(true);
    expect(await first.states()).toEqual(['done', 'duplicate']);
    expect(await first.received()).toEqual([2, 1]);
  });

  it('sends equal items of one run once', async () => {
    const mailing = await mailingThrough(project, startPostmark());
    const equal = mailing.twin({ send: { via: 'out', to: mailing.to(1), subject: 'Moved', text: 'All have moved.' } });
    expect(await equal.run()).toMatchObject({ clean: true, counts: { done: 1, duplicate: 2 } });
    expect(await mailing.received()).toEqual([1, 0, 0]);
  });

  it('goes by once alone, whatever the text', async () => {
    const mailing = await mailingThrough(project, startPostmark(), 1);
    const worded = (text: string, once: string) =>
      mailing.twin({ once, send: { via: 'out', to: mailing.to(1), subject: 'Moved', text } });
    await worded('First', 'moved-{{ id }}').run();
    expect((await worded('Second', 'moved-{{ id }}').run()).counts.duplicate).toBe(1);
    expect(await mailing.received()).toEqual([1]);
    await worded('First', 'reminder-{{ id }}').run();
    expect(await mailing.received()).toEqual([2]);
  });

  it('lets another run send what failed, and then holds back the retry', async () => {
    const first = await mailingThrough(project, startHttpApi(), 1);
    const second = first.twin();
    await second.preview();
    first.faults.reject({ status: 422 });
    const [answer, rival] = [first.hold(1, 'result'), second.hold(1, 'intent')];
    await first.start();
    await answer.reached();
    await second.start();
    await rival.reached();
    rival.release();
    // The second run meets the open attempt, and comes round again.
    const again = second.hold(1, 'intent');
    await again.reached();
    project.releaseHolds();
    expect((await second.wait()).counts.done).toBe(1);
    expect((await first.wait()).counts.failed).toBe(1);
    expect(await first.retry()).toMatchObject({ clean: true, counts: { duplicate: 1 } });
    expect(await first.received()).toEqual([1]);
  });

  it('keeps a duplicate of an unknown effect unclean until that has happened, and warns of other wordings', async () => {
    const first = await mailingThrough(project, startSmtpProxy(mailpit(), { receipts: false }), 2);
    first.faults.drop('after');
    await first.run();
    const second = first.twin();
    expect(await second.run()).toMatchObject({ state: 'completed', clean: false, counts: { duplicate: 2 } });
    expect((await second.retry()).clean).toBe(false);
    const reworded = first.twin({ send: { via: 'out', to: first.to('{{ id }}'), subject: 'News', text: 'Other.' } });
    expect((await reworded.preview()).preview?.warnings).toEqual([
      `${first.to(1)} may already have had something from item 1 of run ${first.id}, which is unknown.`,
    ]);

    await first.resolve('happened');
    expect((await second.wait()).clean).toBe(true);
    expect(await first.received()).toEqual([1, 1]);
  });

  it('holds for an effect that was skipped, and hears of one that a blocked run has resolved', async () => {
    const first = await mailingThrough(project, startHttpApi());
    first.faults.drop('after', { times: 2 });
    first.faults.reject({ status: 401 }, { to: first.to(3) });
    expect((await first.run()).state).toBe('blocked');
    const second = first.twin({ select: { from: 'shop.orders', where: 'id = 1' } });
    await second.run();
    await first.resolve('happened', { keys: ['1'] });
    expect((await second.wait()).clean).toBe(true);
    await first.resolve('skip');
    expect(await first.twin().run()).toMatchObject({ clean: false, counts: { duplicate: 2, done: 1 } });
    expect(await first.received()).toEqual([1, 1, 1]);
  });

  it('lets a retry send a duplicate whose original has turned out not to have happened', async () => {
    const first = await mailingThrough(project, startHttpApi(), 1);
    first.faults.reject({ status: 422 });
    const answer = first.hold(1, 'result');
    await first.start();
    await answer.reached();
    await project.temporal.workflow.getHandle(first.id).terminate();
    expect((await first.wait()).counts.unknown).toBe(1);
    const second = first.twin();
    expect((await second.run()).clean).toBe(false);
    answer.release();
    await until(async () => (await first.states())[0] === 'pending');
    expect(await second.retry()).toMatchObject({ clean: true, counts: { done: 1 } });
    expect(await first.resume()).toMatchObject({ clean: true, counts: { duplicate: 1 } });
    expect(await first.received()).toEqual([1]);
  });

  it('ends clean when the original was under way during the preview', async () => {
    const first = await mailingThrough(project, startHttpApi(), 1);
    const hold = first.faults.hold('after');
    await first.start();
    await hold.reached;
    const second = first.twin();
    await second.preview();
    expect((await second.items())[0]?.reason).toContain('may or may not have happened');
    hold.release();
    await until(async () => (await first.states())[0] === 'done');
    expect((await second.run()).clean).toBe(true);
    expect(await first.received()).toEqual([1]);
  });
});
