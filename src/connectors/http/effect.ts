import type { Answer } from '../../domain/connector.js';
import { contentText } from '../../domain/effect/actions.js';
import type { Effect, Receipt, Replay } from '../../domain/effect/effect.js';
import { exactJsonText, jsonAt, parseExactJson, textAt } from '../../domain/effect/exact-json.js';
import type { Row } from '../../domain/value.js';
import type { HttpReceipts, HttpSettings } from './config.js';
import { exchange } from './exchange.js';
import { reach } from './reach.js';
import { receiptOf } from './receipt.js';
import { isRateLimit, isSuccess, read, refusalOf, replyText } from './status.js';

export function httpEffect(settings: HttpSettings): Effect {
  const { receipts, check } = settings;
  return {
    replay: replayOf(settings),
    async check(): Promise<void> {
      await (check === null ? reach(settings) : read(settings, check, isRateLimit));
    },
    perform: (content, key) => perform(settings, content, key),
    ...(receipts && { lookUpReceipt: (content: Row, key: string) => lookUp(settings, receipts, content, key) }),
    howToCheck(content: Row, key: string): string {
      const [carrier = receipts?.field] = keyHeaders(settings);
      const request = `${contentText(content, 'method')} ${contentText(content, 'path')}`;
      const mark = carrier === undefined ? '' : ` with ${carrier} ${key}`;
      return `Look in the records of ${settings.identity} for ${request}${mark}.`;
    },
  };
}

function replayOf({ safe, idempotency }: HttpSettings): Replay {
  if (idempotency) return { class: 'keyed', keptForMs: idempotency.keptForMs };
  return safe ? { class: 'safe' } : { class: 'unsafe' };
}

function keyHeaders({ idempotency, receipts }: HttpSettings): string[] {
  return [idempotency?.header, receipts?.header].filter((name) => name !== undefined);
}

async function perform(settings: HttpSettings, content: Row, key: string): Promise<Answer<Receipt>> {
  let json = contentText(content, 'json');
  const field = settings.receipts?.field;
  if (field !== undefined) {
    const body = parseExactJson(json ?? '{}');
    if (!(body instanceof Map) || body.has(field)) {
      const cause = `The connection adds ${field} to each body, so \`json\` must be a set of keys without that one.`;
      return { ok: false, refusal: { scope: 'connection', temporary: false, cause } };
    }
    json = exactJsonText(body.set(field, key));
  }
  const answer = await exchange(settings, {
    method: contentText(content, 'method') ?? '',
    path: contentText(content, 'path') ?? '',
    headers: Object.fromEntries(keyHeaders(settings).map((name) => [name.toLowerCase(), key])),
    json,
  });
  if (!answer.ok) return answer;
  const reply = answer.value;
  if (isSuccess(reply)) return { ok: true, value: receiptOf(reply.json, content) };
  // Under a key, a conflict can mean that an earlier attempt is still at work.
  if (reply.status === 409 && settings.idempotency) throw new Error(replyText(settings, reply));
  return { ok: false, refusal: refusalOf(settings, reply) };
}

async function lookUp(
  settings: HttpSettings,
  receipts: HttpReceipts,
  content: Row,
  key: string,
): Promise<Receipt | null> {
  const reply = await read(settings, receipts.path.replaceAll('{key}', key), ({ status }) => status === 404);
  if (reply.status === 404 || reply.status === 204) return null;
  const found = receipts.list === undefined ? reply.json : jsonAt(reply.json, receipts.list);
  if (found === undefined) throw new Error(`The receipts of ${settings.identity} hold no ${receipts.list ?? 'JSON'}.`);
  // The server may search by substring, or ignore a filter that it does not know.
  const record = (Array.isArray(found) ? found : [found]).find((one) => textAt(one, receipts.match) === key);
  return record === undefined ? null : receiptOf(record, content);
}
