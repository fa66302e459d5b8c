// What travels over HTTP for plans.
import { z } from 'zod';
import { planCommandSchema, type ReadyPlanCommand } from '../../domain/plan/command.js';
import { entrySchema } from '../../domain/plan/log.js';
import { authorSchema, checkSchema } from '../../domain/plan/spec.js';
import { planStatusSchema } from '../../domain/plan/status.js';
import { stepViewSchema as stepSchema } from '../../domain/plan/step-view.js';
import {
  noWorker,
  progressSchema,
  readyCommandSchema,
  reportSchema,
  runViewSchema,
  shortened,
  suggestions,
} from './runs.js';

const text = z.string().nullable();
const texts = z.array(z.string());

const [firstCommand, ...otherCommands] = planCommandSchema.options.map((option: z.ZodObject) =>
  option.omit({ id: true, actor: true }),
);
export const readyPlanCommandSchema = z
  .discriminatedUnion('type', [firstCommand as z.ZodObject, ...otherCommands])
  .meta({ id: 'PlanCommand' }) as z.ZodType as z.ZodType<ReadyPlanCommand>;

export const stepViewSchema = stepSchema.meta({ id: 'Step' });

export const planViewSchema = planStatusSchema
  .extend({
    goal: z.string(),
    restatement: text,
    source: z.enum(['file', 'model', 'agent']),
    approvedBy: text,
    checks: z.array(checkSchema),
    marks: texts,
    steps: z.array(stepViewSchema),
    irreversible: texts,
    addressee: text,
    disagreements: z.array(
      z.object({
        number: z.int(),
        steps: texts,
        text: z.string(),
        foundBy: authorSchema.nullable(),
        settled: z.object({ text: z.string(), actor: z.string() }).nullable(),
      }),
    ),
    run: runViewSchema.nullable(),
    noWorker,
    shortened,
    suggestions,
    report: z.object({
      ...reportSchema.shape,
      choices: z.array(z.object({ label: z.string(), command: z.union([readyPlanCommandSchema, readyCommandSchema]) })),
    }),
  })
  .meta({ id: 'Plan' });

export const planOutlineSchema = planViewSchema.extend({
  steps: z.array(stepViewSchema.omit({ input: true, filledInput: true, output: true })),
});

export const planProgressSchema = planStatusSchema.extend({ step: text, run: progressSchema.nullable(), noWorker });

export const planPageSchema = z.object({
  plans: z.array(planStatusSchema.extend({ createdAt: z.string(), noWorker })),
  next: text,
});

export const planEventPageSchema = z.object({
  events: z.array(z.object({ number: z.int(), at: z.string(), status: planStatusSchema })),
  next: z.int().nullable(),
});

export const planLogSchema = z.object({
  entries: z.array(z.object({ number: z.int(), at: z.string(), summary: z.string() }).and(entrySchema)),
  next: z.int().nullable(),
});
