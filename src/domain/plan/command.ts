import { z } from 'zod';
import { jsonSchema } from '../json.js';
import { limits } from '../limits.js';
import type { Unsent } from '../run/command.js';
import { authorSchema, proseSchema, replanSchema } from './spec.js';

const envelope = {
  /** A command that arrives twice acts once, and gets its first answer again. */
  id: z.string().min(1).max(200),
  planId: z.string().min(1),
  actor: z.string().min(1).max(200),
};

const step = z.string().min(1);
/** An approval must name what it answers. Any other command may, and is then refused if that has changed. */
const answering = { ...envelope, seen: z.string() };
const steering = { ...envelope, seen: z.string().nullish() };

export const planCommandSchema = z.discriminatedUnion('type', [
  z.strictObject({
    ...answering,
    type: z.literal('approve'),
    again: z.union([z.boolean(), z.array(z.string()).min(1)]).optional(),
  }),
  z.strictObject({ ...answering, type: z.literal('accept') }),
  z.strictObject({
    ...answering,
    type: z.literal('resume'),
    /** Accept the proposal of the step's run. */
    accept: z.boolean().optional(),
    keepDone: z.boolean().optional(),
    /** Set a proposal aside, go on without the planner, or go on with what an interrupted step has done. */
    unchanged: z.boolean().optional(),
  }),
  /** With null for `before`, the step goes last. */
  z.strictObject({ ...steering, type: z.literal('move'), step, before: step.nullable() }),
  z.strictObject({ ...steering, type: z.literal('drop'), step, reason: proseSchema.optional() }),
  z.strictObject({ ...steering, type: z.literal('gate'), step }),
  z.strictObject({
    ...steering,
    type: z.literal('edit'),
    step,
    input: z.record(z.string(), jsonSchema),
    reason: proseSchema.optional(),
  }),
  z.strictObject({ ...steering, type: z.literal('revise'), replan: replanSchema, role: authorSchema.shape.role }),
  z.strictObject({
    ...steering,
    type: z.literal('answer'),
    step,
    text: z.string().regex(/\S/, 'it is empty').max(limits.messageBytes, 'an answer may have 64 kB at most'),
  }),
  z.strictObject({ ...steering, type: z.literal('settle'), conflict: z.int().positive(), text: proseSchema }),
  /** `to` is the last step that stands; null takes back all. */
  z.strictObject({ ...steering, type: z.literal('rewind'), to: step.nullable(), undo: z.boolean() }),
  z.strictObject({ ...steering, type: z.literal('stop'), undo: z.boolean() }),
]);

export type PlanCommand = z.infer<typeof planCommandSchema>;
export type PlanCommandOf<Type> = Extract<PlanCommand, { type: Type }>;
export type ReadyPlanCommand = Unsent<PlanCommand>;
