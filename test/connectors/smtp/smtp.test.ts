import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SMTPServer } from 'smtp-server';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Mailpit, startMailpit } from '../../support/mailpit.js';
import { listen } from '../../support/server-process.js';
import { ann, forTest, mail, newKey, openEffect, refused } from '../open-effect.js';

const from = 'shop@example.test';

async function serve(options: object = {}) {
  const received: { secure: boolean }[] = [];
  const server = new SMTPServer({
    authOptional: true,
    disableReverseLookup: true,
    disabledCommands: ['STARTTLS'],
    onAuth: (_login, _session, done) => done(null, { user: 'shop' }),
    onData(stream, { secure }, done) {
      stream.resume().on('end', () => {
        received.push({ secure });
        done();
      });
    },
    ...options,
  }).on('error', () => {});
  const { port } = await forTest(listen(server.server));
  const send = async (more = {}, scheme = 'smtp') =>
    (await openEffect({ type: 'smtp', url: `${scheme}://127.0.0.1:${port}`, from, ...more })).perform(mail, newKey());
  return { received, send };
}

describe('a mail in Mailpit', () => {
  let mailpit: Mailpit;
  beforeAll(async () => {
    mailpit = await startMailpit();
  });
  afterAll(() => mailpit.stop());

  it('is what was approved, for one recipient', async () => {
    const effect = await openEffect({ type: 'smtp', url: `smtp://127.0.0.1:${mailpit.smtpPort}`, from });
    const key = newKey();
    const text = 'Grüße\r\n.\r\nRCPT TO:<eve@example.test>\r\n.end';
    const content = {
      to: `"Doe, Ann" <${ann}>`,
      subject: 'Größe ✓',
      text,
      html: '<p>Hi</p>',
      replyTo: 'help@example.test',
    };
    expect(await effect.perform(content, key)).toEqual({ ok: true, value: { ref: `<${key}@example.test>` } });
    const [stored] = await mailpit.mails();
    expect(await mailpit.read(stored?.ID ?? '')).toMatchObject({
      To: [{ Name: 'Doe, Ann', Address: ann }],
      ReplyTo: [{ Address: 'help@example.test' }],
      Subject: 'Größe ✓',
      Text: text,
      HTML: '<p>Hi</p>',
    });
    expect(await mailpit.counts()).toEqual({ [ann]: 1 });
  });
});

it.each([
  ['onConnect', 421, 'Busy', 'connection', true],
  ['onConnect', 554, 'Go away', 'connection', false],
  ['onMailFrom', 550, 'Not your address', 'connection', false],
  ['onMailFrom', 552, 'Too large', 'item', false],
  ['onRcptTo', 450, 'Greylisted', 'item', true],
  ['onRcptTo', 550, 'No such user', 'item', false],
  ['onRcptTo', 554, '5.7.1 Relay access denied', 'connection', false],
  ['onData', 451, 'Try later', 'item', true],
  ['onData', 554, 'Spam', 'item', false],
] as const)('reads %s %i %s', async (hook, responseCode, text, scope, temporary) => {
  // biome-ignore lint/suspicious/noExplicitAny: each hook has arguments of its own
  const fail = (...args: any[]) => {
    const answer = () => args.at(-1)(Object.assign(new Error(text), { responseCode }));
    if (hook === 'onData') args[0].resume().on('end', answer);
    else answer();
  };
  const { send } = await serve({ [hook]: fail });
  expect(await send()).toMatchObject(refused(scope, temporary, { cause: expect.stringContaining(text) }));
});

it('refuses if the time is up before the message has left', async () => {
  const { send } = await serve({ onRcptTo: () => {} });
  expect(await send({ timeout: '400ms' })).toMatchObject(refused('connection', true));
});

describe('TLS', () => {
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-tls-'));
  const [key, ca] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const login = { user: 'shop', password: 'hunter2' };
  const serveTls = (secure: boolean) =>
    serve({ secure, key: readFileSync(key), cert: readFileSync(ca), disabledCommands: [], authOptional: false });
  beforeAll(() => {
    const flags = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...flags.split(' '), '-keyout', key, '-out', ca], { stdio: 'pipe' });
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  it.each(['smtp', 'smtps'])('protects %s://, and trusts only a known certificate', async (scheme) => {
    const { send, received } = await serveTls(scheme === 'smtps');
    expect(await send(login, scheme)).toMatchObject(refused('connection', false));
    expect(await send({ ...login, tls: { ca } }, scheme)).toMatchObject({ ok: true });
    expect(received).toEqual([{ secure: true }]);
  });

  it('is not given up when the server lacks it', async () => {
    const { send, received } = await serve();
    expect(await send({ ...login, tls: true })).toMatchObject(refused('connection', false));
    expect(received).toEqual([]);
  });
});
