import { z } from 'zod';
import { jsonSchema } from '../json.js';
import { additionSchema, authorSchema, reachSchema, replanSchema } from './spec.js';

const count = z.int().nonnegative();
const actor = z.string();
/** Names one version of a step for good: its id passes to its replacement, its number does not. */
const step = count;
/** As the step's run has it. */
const correctedBy = z.array(actor).optional();

const planMessageSchema = z.object({
  id: z.string(),
  actor,
  text: z.string(),
  /** The run that got it too, and its number there. That run's answer is the plan's. */
  sentTo: z.object({ runId: z.string(), number: count }).nullable(),
});
export type PlanMessage = z.infer<typeof planMessageSchema>;

const outcomeSchema = z.object({
  output: jsonSchema,
  /** Why the output may not be what the goal needs. */
  doubt: z.string().nullable(),
  /** The revision of the step's run that the output describes. */
  revision: count.nullable(),
});
export type StepOutcome = z.infer<typeof outcomeSchema>;

const revisedSchema = replanSchema.extend({
  type: z.literal('revised'),
  by: authorSchema,
  add: z.array(additionSchema.extend({ reach: reachSchema })).optional(),
  /** It answers a question that the plan put to its model. */
  consulted: z.literal(true).optional(),
  /** Each change needed two people, so the role that its sender claims earns it nothing. */
  secondPerson: z.literal(true).optional(),
});
export type Revised = z.infer<typeof revisedSchema>;

/** All that can happen to a plan. The plan is the log's fold. Only a prune changes an entry, to take its data out. */
export const entrySchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('created'), goal: z.string(), actor, source: z.enum(['file', 'model', 'agent']) }),
  z.object({ type: z.literal('opened'), execution: z.string() }),
  revisedSchema,
  z.object({ type: z.literal('planner_failed'), cause: z.string() }),
  z.object({ type: z.literal('moved'), step, before: step.nullable(), actor }),
  z.object({ type: z.literal('gated'), step, actor }),
  z.object({ type: z.literal('approved'), actor }),
  z.object({ type: z.literal('step_approved'), step, actor }),
  z.object({ type: z.literal('started'), step, runId: z.string().nullable(), input: jsonSchema.optional() }),
  z.object({ type: z.literal('asked'), step, question: z.string() }),
  outcomeSchema.extend({ type: z.literal('finished'), step, correctedBy, actor: actor.optional() }),
  outcomeSchema.extend({ type: z.literal('interrupted'), step, correctedBy }),
  z.object({ type: z.literal('failed'), step, problem: z.string() }),
  z.object({ type: z.literal('retried'), step, actor }),
  z.object({ type: z.literal('said'), message: planMessageSchema }),
  z.object({ type: z.literal('resumed'), actor, withoutPlanner: z.boolean() }),
  z.object({ type: z.literal('conflict'), steps: z.array(step), text: z.string() }),
  z.object({ type: z.literal('settled'), conflict: count, text: z.string(), actor }),
  z.object({
    type: z.literal('ending'),
    kind: z.enum(['rewind', 'stop']),
    after: step.nullable(),
    undo: z.boolean(),
    secondPerson: z.boolean().optional(),
    actor,
  }),
  z.object({ type: z.literal('undoing'), runId: z.string(), accepted: z.boolean() }),
  z.object({ type: z.literal('ended') }),
  z.object({ type: z.literal('accepted'), actor }),
  z.object({ type: z.literal('pruned'), on: z.string() }),
]);

export type Entry = z.infer<typeof entrySchema>;

/** `content` hashes the log up to this entry. Entries of format 2 and earlier have none, so their digests stand. */
export const storedEntrySchema = entrySchema.and(z.object({ content: z.string().optional() }));
export type StoredEntry = z.infer<typeof storedEntrySchema>;
