import { HoldpointError, TryLater } from '../../domain/errors.js';
import { duration } from '../../domain/words.js';

/** A plan that waits for its model takes up nothing else, so a longer wait is left to a person. */
const longestWaitMs = 120_000;
const waitAfterRateLimitMs = 5000;

export interface Rejection {
  status: number;
  headers: Record<string, string>;
  /** The server's own words, with no secret in them. They may quote the prompt. */
  words: string;
}

/** A fault that may pass enters workflow history, so it has none of the server's words. */
export function faultOf(model: string, { status, headers, words }: Rejection): HoldpointError {
  if (status === 429 || status === 408 || status >= 500) {
    const waitMs = retryAfterMs(headers) ?? (status === 429 ? waitAfterRateLimitMs : undefined);
    const fault = `${model} answered ${status}${status === 429 ? ', a rate limit or a used-up quota' : ''}`;
    if (waitMs === undefined) return new HoldpointError('unreachable', `${fault}.`);
    if (waitMs <= longestWaitMs) return new TryLater(`${fault}.`, waitMs);
    return new HoldpointError('refused', `${fault}, and asks to wait ${duration(waitMs)}.`);
  }
  const cause = status < 400 ? 'a redirect, which is never followed' : words.replace(/\.$/, '');
  const keys = status === 401 || status === 403 ? '`model.apiKey`' : '`model.url` and `model.name`';
  return new HoldpointError('refused', `${model} answered ${status}${cause && `: ${cause}`}. Check ${keys}.`);
}

function retryAfterMs(headers: Record<string, string>): number | undefined {
  const text = headers['retry-after']?.trim() ?? '';
  const untilDate = text.includes(':') ? Date.parse(text) - (Date.parse(headers.date ?? '') || Date.now()) : Number.NaN;
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : untilDate;
  return Number.isNaN(waitMs) ? undefined : Math.max(1, Math.ceil(waitMs));
}
