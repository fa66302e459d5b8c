import { z } from 'zod';
import type { RunView, WaitOptions } from '../../client.js';
import { hashOf } from '../../domain/digest.js';
import { activeStates } from '../../domain/run/run.js';
import { waitAtMost } from '../present/requests.js';
import { checkInput } from './input.js';
import { ApiError } from './problem.js';
import type { Call } from './router.js';

export const cursor = z.coerce.number().pipe(z.int32().min(0));

export const pageQuery = z.strictObject({
  after: z
    .string()
    .regex(/^\P{Cc}+$/u, 'give the `next` of the page before')
    .optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

export const listQuery = pageQuery.extend({
  search: z.string().optional().meta({ description: 'Words that must all occur in the title, the id or the state.' }),
});

/** The cursor of the next page of numbered entries, or null if `readAfter` finds none. */
export async function nextAfter(
  page: { number: number }[],
  readAfter: (last: number) => Promise<unknown[]>,
): Promise<number | null> {
  const last = page.at(-1)?.number;
  return last !== undefined && (await readAfter(last)).length > 0 ? last : null;
}

export const waitQuery = z.strictObject({
  timeout: z.coerce.number().min(0).max(300).default(30).meta({ description: 'Seconds to wait. The run goes on.' }),
});

export const stillAtWork = { 202: 'The run was still at work when the time was up.' };

/** Does work that waits for a run. When the time is up, it answers 202 with the run as it stands. */
export function withinTimeout(
  { client, query, http }: Call<z.infer<typeof waitQuery>>,
  work: (options: WaitOptions) => Promise<RunView>,
): Promise<RunView> {
  const look = async (runId: string): Promise<RunView> => {
    const view = await client.status(runId);
    // It may have come to rest just now, with a `yes` of the work still to give.
    if (activeStates.includes(view.state) || http.req.method !== 'GET') http.status(202);
    return view;
  };
  return waitAtMost(work, look, http.req.raw.signal, query.timeout);
}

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
  const { messages, decisions } = await call.client.history(call.id);
  if ([...messages, ...decisions].some((earlier) => earlier.id.startsWith(prefix) && earlier.id !== id)) {
    throw new ApiError('key_reused', 'That Idempotency-Key was used for another request. Nothing was changed.');
  }
  return id;
}
