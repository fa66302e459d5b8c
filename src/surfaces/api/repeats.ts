import { z } from 'zod';
import { hashOf } from '../../domain/digest.js';
import { checkInput } from './input.js';
import { ApiError } from './problem.js';
import type { Call } from './router.js';

const key = z.string().min(1).max(255).optional();

export const repeatHeaders = z.object({
  'Idempotency-Key': key.meta({ description: 'The same request with the same key acts once.' }),
});

/** Stands for the request's key and its sender, so that two people's keys never meet. */
export function repeatKeyOf({ http, caller }: Call): string | undefined {
  const given = checkInput(key, http.req.header('idempotency-key'), 'Idempotency-Key');
  return given && hashOf(caller.name, given).slice(0, 24);
}

/** Is the same only for the same request with the same key. */
export function requestIdOf(call: Call): string | undefined {
  const prefix = repeatKeyOf(call);
  return prefix && `${prefix}.${hashOf(call.http.req.path, call.body).slice(0, 16)}`;
}

/** The id for the request's message or command, by which the ledger takes it once. */
export async function repeatIdOf(call: Call): Promise<string | undefined> {
  const prefix = repeatKeyOf(call);
  if (prefix === undefined) return undefined;
  const id = requestIdOf(call);
  const { messages, decisions } = await call.client.history(call.param('id'));
  if ([...messages, ...decisions].some((earlier) => earlier.id.startsWith(prefix) && earlier.id !== id)) {
    throw new ApiError('key_reused', 'That Idempotency-Key was used for another request. Nothing was changed.');
  }
  return id;
}
