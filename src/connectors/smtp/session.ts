import { Readable } from 'node:stream';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import type { Answer, Refusal } from '../../domain/connector.js';
import { defaultRetryAfterMs, timeoutError, unreachable } from '../refusals.js';
import type { SmtpSettings } from './config.js';

interface Outgoing {
  envelope: { from: string; to: string[] };
  bytes: Buffer;
}

type Done = (error?: Error | null) => void;

/**
 * Connects, logs in and hands over the message, if there is one. Nodemailer reports a drop before and after the
 * message alike, so this notes for itself when the first byte of the message is asked for.
 */
export async function runSession(settings: SmtpSettings, outgoing: Outgoing | null): Promise<Answer<null>> {
  const { server, timeoutMs, identity } = settings;
  const connection = new SMTPConnection({
    host: server.host,
    port: server.port,
    secure: server.security === 'implicit',
    requireTLS: server.security === 'required',
    ignoreTLS: server.security === 'none',
    tls: server.tls,
    greetingTimeout: timeoutMs,
    // Closing must discard what is still buffered, or the mail could leave after its time is up.
    socketCloseTimeout: 0,
  });
  let timer: NodeJS.Timeout | undefined;
  const broken = new Promise<never>((_, reject) => {
    connection.on('error', reject);
    timer = setTimeout(() => reject(timeoutError(timeoutMs)), timeoutMs);
  });
  const step = (start: (done: Done) => void): Promise<void> =>
    Promise.race([
      broken,
      new Promise<void>((resolve, reject) => start((error) => (error ? reject(error) : resolve()))),
    ]);

  let mayHaveLeft = false;
  try {
    await step((done) => connection.connect(done));
    const { login } = server;
    if (login) await step((done) => connection.login({ user: login.user, pass: login.password }, done));
    if (outgoing) {
      const message = new Readable({
        read(): void {
          mayHaveLeft = true;
          this.push(outgoing.bytes);
          this.push(null);
        },
      });
      await step((done) => connection.send(outgoing.envelope, message, done));
    }
    connection.quit();
    return { ok: true, value: null };
  } catch (caught) {
    const error = caught as SmtpError;
    if (mayHaveLeft && !isRejection(error)) throw new Error(`${identity} did not confirm the mail: ${error.message}`);
    return { ok: false, refusal: smtpRefusal(identity, error) };
  } finally {
    clearTimeout(timer);
    connection.close();
  }
}

/** What Nodemailer adds to its errors. */
interface SmtpError extends Error {
  code?: string;
  command?: string;
  response?: string;
  responseCode?: number;
}

const closing = 421;
const tooLarge = 552;
const rateLimit = /rate.?limit|throttl|sending rate|too many (messages|e?mails|connections)|too fast/i;
/** Many servers wait for the recipient before they object to the client or the sender. */
const aboutTheSender =
  /^53[05]|relay(ing)? (access )?(denied|not)|unable to relay|authenticat|(sender address|client host) rejected/i;

/** True for the server's own "no" to the message. */
function isRejection({ code, responseCode = 0 }: SmtpError): boolean {
  return code === 'EMESSAGE' && responseCode >= 400 && responseCode < 600;
}

/** For an error that is known to have left the mail unsent. */
function smtpRefusal(identity: string, error: SmtpError): Refusal {
  const { response = '', responseCode = 0 } = error;
  if (responseCode < 400) return unreachable(identity, error);
  const cause = `${identity} answered ${error.command ?? 'us'} with ${response}`;
  const temporary = responseCode < 500;
  if (temporary && rateLimit.test(response)) {
    return { scope: 'connection', temporary, cause, retryAfterMs: defaultRetryAfterMs };
  }
  return { scope: concernsItem(error) ? 'item' : 'connection', temporary, cause };
}

function concernsItem({ command, response = '', responseCode }: SmtpError): boolean {
  if (command === 'MAIL FROM') return responseCode === tooLarge;
  if (responseCode === closing || aboutTheSender.test(response)) return false;
  return command === 'RCPT TO' || command === 'DATA';
}
