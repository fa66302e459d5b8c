import { createHmac } from 'node:crypto';
import { z } from 'zod';
import type { PlanEvent, RunEvent } from '../../client.js';
import type { Config } from '../../config/index.js';
import type { WebhookEvent, WebhookSettings } from '../../config/webhooks.js';
import type { Deliverer, Delivery } from '../../domain/delivery.js';
import { RetryAfter, Undeliverable } from '../../domain/delivery.js';
import { hashOf } from '../../domain/digest.js';
import { hasEnded } from '../../domain/plan/status.js';
import { endStates } from '../../domain/run/run.js';

const timeoutMs = 15_000;
const addressSchema = z.object({ name: z.string() });

/** Signs as Standard Webhooks says. A subscription holds only the name, so URL and secret stay in the config. */
export function webhookDeliverer(config: () => Config): Deliverer {
  const tell = async (
    { id, subject, destination, signal }: Delivery,
    { number, at, status }: RunEvent | PlanEvent,
    isCurrent: boolean,
    isEnd: boolean,
  ): Promise<void> => {
    // A question that has been answered since needs nobody any more.
    const needsPerson = status.awaiting !== null && isCurrent;
    if (!needsPerson && !isEnd) return;
    const type: WebhookEvent = `${subject.kind}.${needsPerson ? 'needs_person' : 'ended'}`;
    const name = addressSchema.safeParse(destination.address).data?.name ?? '';
    const webhook = config().webhook(name);
    if (!webhook) throw new Undeliverable(`the config has no webhook ${JSON.stringify(name)}`);
    if (!webhook.events.includes(type)) return;
    const body = JSON.stringify({ type, timestamp: at, event: number, data: status });
    checkAnswer(name, await post(name, webhook, `msg_${hashOf(id, number, at).slice(0, 32)}`, body, signal));
  };
  return {
    event: (delivery, event, view) => tell(delivery, event, view !== null, endStates.includes(event.status.state)),
    planEvent: (delivery, event, view) => tell(delivery, event, view !== null, hasEnded(event.status)),
  };
}

async function post(
  name: string,
  { url, key, headers }: WebhookSettings,
  id: string,
  body: string,
  signal: AbortSignal,
): Promise<Response> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const tooLate = new AbortController();
  const timer = setTimeout(() => tooLate.abort(), timeoutMs);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        ...headers,
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': `v1,${signature}`,
      },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([signal, tooLate.signal]),
    });
    await response.body?.cancel();
    return response;
  } catch (error) {
    // The error's own words may hold the URL, and that a token.
    const code = (error as { cause?: { code?: string } }).cause?.code;
    throw new Error(`the webhook ${name} did not answer${code ? ` (${code})` : ''}`);
  } finally {
    clearTimeout(timer);
  }
}

function checkAnswer(name: string, { ok, status, headers }: Response): void {
  if (ok) return;
  const cause = `the webhook ${name} answered ${status}`;
  if (status === 410) throw new Undeliverable(cause);
  const retryAfter = headers.get('retry-after')?.trim() ?? '';
  const waitMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  throw waitMs > 0 ? new RetryAfter(cause, waitMs) : new Error(cause);
}
