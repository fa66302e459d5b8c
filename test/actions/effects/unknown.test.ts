import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { forTest } from '../../connectors/open-effect.js';
import { hasDovecot, startDovecot } from '../../support/dovecot.js';
import { startHttpApi } from '../../support/http-api.js';
import { startPostmark, startResend } from '../../support/mail-apis.js';
import { mailingThrough, timing, useMailpit } from '../../support/mailing.js';
import { useProject } from '../../support/project.js';
import type { Provider } from '../../support/provider-faults.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();
const project = useProject({ orders: 7, config: { timing } });
const plainSmtp = () => startSmtpProxy(mailpit(), { receipts: false });

/** A mailing of two whose first reply will be lost. */
async function losingAReply<P extends Provider>(starting: Promise<P>) {
  const mailing = await mailingThrough(project, starting, 2);
  mailing.faults.drop('after', { to: mailing.to(1) });
  return mailing;
}

describe('a reply that is lost', () => {
  it.each<[string, () => Promise<Provider>, string[]]>([
    ['a receipt in Mailpit', () => startSmtpProxy(mailpit()), ['receipt']],
    ['a receipt in Postmark', startPostmark, ['receipt']],
    ['a declared lookup', () => startHttpApi({ receipts: true }), ['receipt']],
    ["Resend's key", startResend, ['intent', 'done']],
    ['a declared key', () => startHttpApi({ keptFor: '24h' }), ['intent', 'done']],
  ])('is settled by %s', async (_, start, sequel) => {
    const mailing = await losingAReply(start());
    expect(await mailing.run()).toMatchObject({ clean: true, counts: { done: 2 } });
    expect(await mailing.received()).toEqual([1, 1]);
    expect(await mailing.events(1)).toEqual(['intent', 'no_answer', ...sequel]);
    expect((await mailing.journal(1)).at(-1)?.ref).toMatch(/^effect-1$|^<\w{32}@example.test>$/);
  });

  it.runIf(hasDovecot)('is settled by the copy in Dovecot, and a mail that has none is not', async () => {
    const dovecot = await forTest(startDovecot());
    const mailing = await losingAReply(startSmtpProxy(mailpit(), { onAccepted: dovecot.file }));
    mailing.reconfigure({ receipts: dovecot.receipts });
    mailing.faults.drop('before', { to: mailing.to(2) });
    expect((await mailing.run()).state).toBe('needs_decision');
    expect(await mailing.states()).toEqual(['done', 'unknown']);
    expect(await mailing.received()).toEqual([1, 0]);
  });

  it('without receipts makes the run ask, with how to check, and neither resume nor retry sends it', async () => {
    const mailing = await mailingThrough(project, plainSmtp());
    mailing.faults.drop('after', { to: mailing.to(1) });
    mailing.faults.reject({ status: 550 }, { to: mailing.to(2) });
    expect(await mailing.run()).toMatchObject({ clean: false, awaiting: { kind: 'decision' } });
    expect(await mailing.states()).toEqual(['unknown', 'failed', 'done']);
    const sent = (await mailpit().mails()).find(({ To }) => To?.[0]?.Address === mailing.to(1));
    expect((await mailing.items())[0]?.detail).toContain(`Message-ID <${sent?.MessageID}>`);

    await mailing.resume();
    expect(await mailing.retry()).toMatchObject({ state: 'needs_decision', counts: { unknown: 1, done: 2 } });
    await expect(project.client.retry(mailing.id)).rejects.toThrow('needs a decision: no item has failed');
    expect(await mailing.received()).toEqual([1, 1, 1]);
  });

  it.each([
    ['appears late', 'receiptsHidden', 'no receipt was found, which proves nothing'],
    ['cannot be looked up', 'lookupDown', 'the lookup failed'],
  ] as const)('stays unknown while its receipt %s', async (_, fault, reason) => {
    const mailing = await losingAReply(startSmtpProxy(mailpit()));
    mailing.faults[fault] = true;
    expect((await mailing.run()).state).toBe('needs_decision');
    expect((await mailing.items())[0]?.reason).toContain(reason);
    expect(await mailing.events(1)).toEqual(['intent', 'no_answer', 'no_receipt', 'no_receipt']);
    mailing.faults[fault] = false;
    expect((await mailing.resume()).clean).toBe(true);
    expect(await mailing.received()).toEqual([1, 1]);
  });

  it('is not made a failure by a 401 or a 422 to the next attempt', async () => {
    const mailing = await losingAReply(startResend());
    mailing.faults.reject({ status: 401 }, { to: mailing.to(1), skip: 1 });
    expect(await mailing.run()).toMatchObject({ state: 'blocked', counts: { unknown: 1, failed: 0, pending: 1 } });
    mailing.faults.reject({ status: 422 }, { to: mailing.to(1) });
    expect(await mailing.resume()).toMatchObject({ state: 'needs_decision', counts: { unknown: 1, failed: 0 } });
    expect((await mailing.resume()).clean).toBe(true);
    expect(await mailing.received()).toEqual([1, 1]);
  });

  it('is not repeated once its key is past its lifetime, even if a longer one is declared by then', async () => {
    const mailing = await mailingThrough(project, startHttpApi({ keptFor: '24h' }), 2);
    const lifetime = (keptFor: string) => mailing.reconfigure({ idempotency: { header: 'Idempotency-Key', keptFor } });
    lifetime('1s');
    const hold = mailing.faults.hold('after');
    await mailing.start();
    await hold.reached;
    await sleep(1000);
    mailing.provider.forgetKeys();
    hold.drop();
    expect((await mailing.wait()).state).toBe('needs_decision');
    lifetime('24h');
    expect((await mailing.resume()).state).toBe('needs_decision');
    expect((await mailing.items())[0]?.reason).toContain('may have forgotten its key');
    expect(await mailing.received()).toEqual([1, 1]);
  });

  it('is not repeated under a key that was declared only afterwards', async () => {
    const mailing = await losingAReply(startHttpApi({ keptFor: '24h' }));
    mailing.reconfigure({ idempotency: undefined });
    await mailing.run();
    mailing.reconfigure();
    expect((await mailing.resume()).state).toBe('needs_decision');
    expect(await mailing.received()).toEqual([1, 1]);
  });
});

describe('five unknown items in a row', () => {
  it('block the run; a decision does not start it, and an abort leaves the rest to decide', async () => {
    const mailing = await mailingThrough(project, startHttpApi(), 7);
    mailing.faults.drop('after', { times: 5 });
    expect(await mailing.run()).toMatchObject({ state: 'blocked', counts: { unknown: 5, pending: 2 } });
    expect((await mailing.resolve('repeat', { keys: ['1'] })).state).toBe('blocked');
    expect((await mailing.items())[0]?.reason).toContain('a repeat was asked for');
    expect((await project.client.abort(mailing.id)).state).toBe('needs_decision');
    expect((await mailing.resolve('repeat', { keys: ['2'] })).counts).toMatchObject({ done: 1, unknown: 4 });
    expect(await mailing.resolve('happened')).toMatchObject({ state: 'aborted', counts: { done: 5, pending: 2 } });
    expect(await mailing.received()).toEqual([1, 2, 1, 1, 1, 0, 0]);
  });

  it('do not block it if receipts settle them', async () => {
    const mailing = await mailingThrough(project, startPostmark(), 6);
    mailing.faults.drop('after', { times: 6 });
    expect((await mailing.run()).clean).toBe(true);
    expect(await mailing.received()).toEqual([1, 1, 1, 1, 1, 1]);
  });
});

describe('resolve', () => {
  it('decides each item as it is told, and journals who did', async () => {
    const mailing = await mailingThrough(project, plainSmtp());
    mailing.faults.drop('after');
    mailing.faults.drop('before', { skip: 1, times: 2 });
    await mailing.run();
    await mailing.resolve('happened', { keys: ['1'], receipt: 'queue id 77' });
    await expect(mailing.resolve('repeat', { keys: ['2', '1'] })).rejects.toThrow('item 1 is done, not unknown');
    await expect(mailing.resolve('repeat', { keys: ['9'] })).rejects.toThrow('no item with the key "9"');
    await expect(mailing.resolve('skip', { receipt: 'x' })).rejects.toMatchObject({ code: 'bad_input' });
    await mailing.resolve('repeat', { keys: ['2'] });
    expect(await mailing.resolve('skip')).toMatchObject({ state: 'completed', clean: false });

    expect(await mailing.items()).toMatchObject([
      { state: 'done', receipt: 'queue id 77' },
      { state: 'done' },
      { state: 'skipped', reason: 'by_decision' },
    ]);
    expect((await mailing.journal(1)).at(-1)).toMatchObject({ event: 'decided', actor: 'ana', ref: 'queue id 77' });
    expect(await mailing.received()).toEqual([1, 1, 0]);
  });

  it('repeats once for a command that is delivered twice, though the repeat is unknown too', async () => {
    const mailing = await mailingThrough(project, plainSmtp(), 1);
    mailing.faults.drop('after', { times: 9 });
    const digest = (await mailing.run()).awaiting?.digest ?? '';
    const command = { type: 'resolve', runId: mailing.id, seen: digest, keys: 'all', outcome: 'repeat' };
    const deliver = (id: string) =>
      project.temporal.workflow.getHandle(mailing.id).executeUpdate('decide', {
        args: [{ ...command, id, actor: 'ana' }],
      });
    expect(await Promise.all([deliver('one'), deliver('one')])).toEqual([{ accepted: true }, { accepted: true }]);
    expect((await mailing.wait()).state).toBe('needs_decision');
    expect(await deliver('one')).toEqual({ accepted: true });
    expect(await deliver('two')).toMatchObject({ accepted: false, code: 'stale' });
    await mailing.wait();
    expect(await mailing.received()).toEqual([2]);
  });

  it('drops a repeat when the receipt has appeared by the time of a call', async () => {
    const mailing = await losingAReply(startPostmark());
    mailing.faults.receiptsHidden = true;
    await mailing.run();
    mailing.faults.reject({ status: 401 });
    expect((await mailing.resolve('repeat')).state).toBe('blocked');
    mailing.faults.receiptsHidden = false;
    expect((await mailing.resume()).clean).toBe(true);
    expect(await mailing.received()).toEqual([1, 1]);
  });

  it('leaves a refused repeat unknown under its first key, and a resume does not make another', async () => {
    const mailing = await mailingThrough(project, startHttpApi({ keptFor: '24h' }), 1);
    mailing.faults.drop('after', { times: 5 });
    await mailing.run();
    mailing.faults.reject({ status: 422 });
    await mailing.resolve('repeat');
    expect((await mailing.resume()).counts.unknown).toBe(1);
    expect(await mailing.received()).toEqual([1]);
    expect((await mailing.items())[0]?.detail).toContain(mailing.provider.effects[0]?.headers['idempotency-key']);
  });
});
