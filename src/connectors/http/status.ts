import type { Refusal } from '../../domain/connector.js';
import { HoldpointError } from '../../domain/errors.js';
import { defaultRetryAfterMs, errorOf } from '../refusals.js';
import { exchange, type Reply, type Target } from './exchange.js';

const connectionFaults = new Set([401, 402, 403, 407, 421, 426]);
const transientFaults = new Set([423, 425]);
/** Gateways give these when they stop waiting for a server that may go on. */
const timeouts = new Set([408, 499]);
const shortestWaitMs = 100;
const longestWaitMs = 24 * 3_600_000;

export function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status < 300;
}

export function replyText({ endpoint }: Target, { status, text }: Reply): string {
  const detail = status >= 300 && status < 400 ? 'a redirect, which is never followed; check the URL' : text;
  return `${endpoint.identity} answered ${status}${detail && `: ${detail}`}`;
}

/** Throws for a status that does not prove that nothing happened. */
export function refusalOf(target: Target, reply: Reply): Refusal {
  const { status, headers } = reply;
  const cause = replyText(target, reply);
  if (status < 400 || status >= 500 || timeouts.has(status)) throw new Error(cause);
  if (status === 429 || (status === 403 && headers['retry-after'] !== undefined)) {
    return { scope: 'connection', temporary: true, cause, retryAfterMs: retryAfterMs(reply) };
  }
  return { scope: connectionFaults.has(status) ? 'connection' : 'item', temporary: transientFaults.has(status), cause };
}

export function retryAfterMs({ headers }: Reply): number {
  const text = headers['retry-after']?.trim() ?? '';
  // A date is counted from the server's own clock, which may differ from ours.
  const untilDate = httpDate(text) - (httpDate(headers.date ?? '') || Date.now());
  const wait = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : untilDate;
  return Number.isNaN(wait) ? defaultRetryAfterMs : Math.min(Math.max(Math.ceil(wait), shortestWaitMs), longestWaitMs);
}

/** `Date.parse` alone would find a date even in "-1". */
function httpDate(text: string): number {
  return /\d:\d\d:\d\d/.test(text) ? Date.parse(text) : Number.NaN;
}

/** A GET that must succeed, or give an answer that the caller `expects`. */
export async function read(target: Target, path: string, expects?: (reply: Reply) => boolean): Promise<Reply> {
  const answer = await exchange(target, { method: 'GET', path });
  if (!answer.ok) throw errorOf(answer.refusal);
  const reply = answer.value;
  if (isSuccess(reply) || expects?.(reply)) return reply;
  const mayPass = reply.status >= 500 || reply.status === 429 || timeouts.has(reply.status);
  throw new HoldpointError(mayPass ? 'unreachable' : 'bad_input', replyText(target, reply));
}

/** For a check: a rate limit shows that the provider is there, and only slows a run. */
export function isRateLimit({ status }: Reply): boolean {
  return status === 429;
}
