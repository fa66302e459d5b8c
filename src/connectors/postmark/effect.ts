import type { Answer } from '../../domain/connector.js';
import { recipientOf } from '../../domain/effect/actions.js';
import type { Effect, Receipt } from '../../domain/effect/effect.js';
import { jsonAt, textAt } from '../../domain/effect/exact-json.js';
import { mailboxText } from '../../domain/effect/mailbox.js';
import type { Row } from '../../domain/value.js';
import { exchange, type Reply } from '../http/exchange.js';
import { isRateLimit, isSuccess, read, refusalOf } from '../http/status.js';
import type { MailApiSettings } from '../mail/config.js';
import { mailOf } from '../mail/mail.js';

export type PostmarkSettings = MailApiSettings & { stream: string };

const metadataName = 'holdpoint';
const invalidRequest = '300';
const inactiveRecipient = '406';
const maintenance = '100';

export function postmarkEffect(settings: PostmarkSettings): Effect {
  return {
    replay: { class: 'unsafe' },
    async check(): Promise<void> {
      await read(settings, '/server', isRateLimit);
    },
    perform: (content, key) => send(settings, content, key),
    lookUpReceipt: (_content, key) => lookUp(settings, key),
    howToCheck: (content, key) =>
      `Look under Activity in Postmark for a mail to ${recipientOf(content)} whose metadata ${metadataName} is ${key}.`,
  };
}

async function send(settings: PostmarkSettings, content: Row, key: string): Promise<Answer<Receipt>> {
  const mail = mailOf(content);
  const json = JSON.stringify({
    From: mailboxText(settings.from),
    To: mail.to,
    Subject: mail.subject,
    TextBody: mail.text,
    HtmlBody: mail.html,
    ReplyTo: mail.replyTo,
    MessageStream: settings.stream,
    Metadata: { [metadataName]: key },
  });
  const answer = await exchange(settings, { method: 'POST', path: '/email', json });
  if (!answer.ok) return answer;
  const reply = answer.value;
  const code = textAt(reply.json, 'ErrorCode');
  if (isSuccess(reply) && code === '0') return { ok: true, value: { ref: textAt(reply.json, 'MessageID') } };
  const refusal = refusalOf(settings, reply);
  if (refusal.scope === 'connection' || concernsItem(reply, code)) return { ok: false, refusal };
  return { ok: false, refusal: { scope: 'connection', temporary: code === maintenance, cause: refusal.cause } };
}

/** Postmark answers 422 for an unconfirmed sender or an account out of credit too, which would fail every item. */
function concernsItem(reply: Reply, code: string | null): boolean {
  if (code === invalidRequest) return !/'From'/.test(textAt(reply.json, 'Message') ?? '');
  return code === inactiveRecipient || reply.status === 413;
}

async function lookUp(settings: PostmarkSettings, key: string): Promise<Receipt | null> {
  const query = `count=50&offset=0&messagestream=${encodeURIComponent(settings.stream)}&metadata_${metadataName}=${key}`;
  const messages = jsonAt((await read(settings, `/messages/outbound?${query}`)).json, 'Messages');
  if (!Array.isArray(messages)) throw new Error(`${settings.identity} gave no list of messages.`);
  const found = messages.find((message) => textAt(message, `Metadata.${metadataName}`) === key);
  return found === undefined ? null : { ref: textAt(found, 'MessageID') };
}
