import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Dovecot, hasDovecot, startDovecot } from '../../support/dovecot.js';
import { type Mailpit, startMailpit } from '../../support/mailpit.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';
import { ann, forTest, mail, newKey, openEffect } from '../open-effect.js';

describe.runIf(hasDovecot)('receipts in Dovecot', () => {
  let dovecot: Dovecot;
  let mailpit: Mailpit;
  beforeAll(async () => {
    [dovecot, mailpit] = await Promise.all([startDovecot(), startMailpit()]);
  });
  afterAll(() => Promise.all([dovecot.stop(), mailpit.stop()]));

  async function setUp(receipts = {}) {
    const proxy = await forTest(startSmtpProxy(mailpit, { onAccepted: dovecot.file }));
    const effect = await openEffect({ ...proxy.connection, receipts: { ...dovecot.receipts, ...receipts } });
    const key = newKey();
    return { ...proxy, effect, key, lookUp: () => effect.lookUpReceipt?.(mail, key) };
  }

  it('settle a mail whose reply was swallowed', async () => {
    const { effect, faults, counts, key, lookUp } = await setUp();
    expect(await lookUp()).toBeNull();
    faults.drop('after');
    await expect(effect.perform(mail, key)).rejects.toThrow('did not confirm');
    expect(await lookUp()).toEqual({ ref: `<${key}@example.test>` });
    expect(await counts()).toEqual({ [ann]: 1 });
  });

  it('match exactly', async () => {
    const { key, lookUp } = await setUp({ mailbox: 'Sent' });
    dovecot.file(`Message-ID: <other@example.test> (answers <${key}@example.test>)\r\n\r\nHello\r\n`);
    expect(await lookUp()).toBeNull();
  });

  it.each([
    [{ password: 'hunter2' }, 'Authentication failed'],
    [{ mailbox: 'Missing' }, 'Missing'],
    [{ tls: true }, 'STARTTLS'],
  ])('throw with %o', async (receipts, cause) => {
    await expect((await setUp(receipts)).lookUp()).rejects.toThrow(cause);
  });
});
