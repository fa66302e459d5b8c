import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { type PlanClient, type PlanView, steeringBy } from '../../client.js';
import { readPlanFile } from '../../config/plan-file.js';
import { hashOf } from '../../domain/digest.js';
import { badInput } from '../../domain/errors.js';
import { busyPlanStates } from '../../domain/plan/situation.js';
import * as schemas from '../schemas/plans.js';
import { untilAtRest } from './runs.js';
import type { Ask, Transport } from './transport.js';

/** `client.plan` over a server's HTTP API. */
export function remotePlans(transport: Transport): PlanClient {
  const get = async <T>(schema: z.ZodType<T>, path: string[], query?: Ask['query']): Promise<T> =>
    (await transport.ask(schema, ['plans', ...path], { query })).value;
  const send = async (planId: string, verb: string, json: object, id: string = randomUUID()): Promise<PlanView> =>
    (await transport.ask(schemas.planViewSchema, ['plans', planId, verb], { json, key: hashOf(id) })).value;

  const plans: PlanClient = {
    // Each command goes to its own route, which asks for no higher role than that command needs.
    ...steeringBy(({ type, planId, seen, ...fields }, options) =>
      send(planId, type, { ...fields, digest: seen ?? undefined }, options?.commandId),
    ),
    async start(source, { id, role, detach, reportTo, ...waiting } = {}) {
      if (reportTo?.length) throw badInput('`reportTo` works only on the server itself.');
      const wanted = typeof source === 'string' ? readPlanFile(source) : source;
      const json = { id, role, ...(Object.keys(wanted).join() === 'goal' ? wanted : { plan: wanted }) };
      const ask = { json, key: id && randomUUID(), query: { timeout: 0 }, signal: waiting.signal };
      const { value } = await transport.ask(schemas.planViewSchema, ['plans'], ask);
      return detach || !busyPlanStates.includes(value.state) ? value : plans.wait(value.id, waiting);
    },
    show: (planId, { full } = {}) => get(schemas.planViewSchema, [planId], { full: full ? 'true' : undefined }),
    progress: (planId) => get(schemas.planProgressSchema, [planId, 'progress']),
    wait(planId, { timeoutMs, signal, onProgress } = {}) {
      const report = onProgress && (async () => onProgress(await plans.progress(planId)));
      return untilAtRest<PlanView>({ timeoutMs, onProgress: report }, (timeout) =>
        transport.ask(schemas.planViewSchema, ['plans', planId, 'wait'], { query: { timeout }, signal }),
      );
    },
    async say(planId, text, { step, digest, why, messageId, onStored } = {}) {
      const view = await send(planId, 'messages', { text, step, digest, why }, messageId);
      onStored?.();
      return view;
    },
    resume: (planId, { digest, accept, keepDone, unchanged, commandId } = {}) =>
      send(planId, 'resume', { digest, accept, keepDone, unchanged }, commandId),
    list: async ({ state, search, after, limit } = {}) =>
      (await get(schemas.planPageSchema, [], { state, search, after, limit })).plans,
    events: async (planId, after) => (await get(schemas.planEventPageSchema, [planId, 'events'], { after })).events,
    log: async (planId, after) => (await get(schemas.planLogSchema, [planId, 'log'], { after })).entries,
  };
  return plans;
}
