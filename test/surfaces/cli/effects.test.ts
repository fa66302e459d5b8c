import { describe, expect, it } from 'vitest';
import { mailingThrough, timing, useMailpit } from '../../support/mailing.js';
import { createProject } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';
import { emptyPlace, holdpoint, writeJob } from './cli.js';

const mailpit = useMailpit();

describe('a mailing from the command line', () => {
  it('is exported, approved, resolved and sent again, by the commands that it prints', async () => {
    const project = await createProject({ orders: 2, config: { timing } });
    const mailing = await mailingThrough(project, startSmtpProxy(mailpit(), { receipts: false }), 2);
    const cli = (...args: string[]) => holdpoint(project, ...args);
    const printed = ({ stdout }: { stdout: string }, pattern: RegExp) => pattern.exec(stdout)?.[1]?.split(' ') ?? [];
    mailing.faults.drop('after');

    const preview = await cli('run', writeJob(project, mailing.job), '--id', mailing.id, '--yes');
    expect(preview).toMatchObject({ code: 3, stderr: expect.stringContaining('--yes does not approve it') });
    expect((await cli(...printed(preview, /holdpoint (items \S+ --format csv)/))).stdout.split('\r\n')).toEqual([
      'key,state,to,subject,text,receipt,reason,detail,result',
      `1,pending,${mailing.to(1)},Moved,Order 1 has moved.,,,,`,
      `2,pending,${mailing.to(2)},Moved,Order 2 has moved.,,,,`,
      '',
    ]);
    await cli(...printed(preview, /holdpoint (approve .*)/));
    const question = await cli('wait', mailing.id);
    expect(question.code).toBe(3);
    const happened = printed(question, /holdpoint (resolve .* --happened .*)/);
    expect((await cli(...happened, '1')).code).toBe(2);
    expect((await cli(...happened.map((word) => (word === '--all' ? '1' : word)), '--receipt', 'q7')).code).toBe(0);
    expect((await mailing.wait()).clean).toBe(true);
    expect((await mailing.items())[0]?.receipt).toBe('q7');
    expect(await mailing.received()).toEqual([1, 1]);

    const twin = mailing.twin();
    await twin.preview();
    await cli(...printed(await cli('status', twin.id), /holdpoint (approve .* --again)/), '2');
    expect((await twin.wait()).clean).toBe(true);
    expect(await mailing.received()).toEqual([1, 2]);
  });
});

describe('demo mail', () => {
  it('kills its worker in the middle of a mail, which a receipt settles', async () => {
    const { code, stdout } = await holdpoint(emptyPlace(), 'demo', 'mail');
    expect(code).toBe(0);
    expect(stdout).toMatch(/kill -9 \d+.*Completed, clean: 3 of 3 done.*intent.*no_answer.*receipt/s);
    expect([...stdout.matchAll(/^\s*(\d+) +orders@/gm)].map(([, mails]) => mails)).toEqual(['1', '1', '1']);
  }, 180_000);
});
