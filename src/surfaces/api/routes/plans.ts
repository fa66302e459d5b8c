import { z } from 'zod';
import type { PlanView, PlanWaitOptions } from '../../../client.js';
import { HoldpointError } from '../../../domain/errors.js';
import { busyPlanStates, planStates } from '../../../domain/plan/situation.js';
import { authorSchema, planSpecSchema } from '../../../domain/plan/spec.js';
import { planLogSchema, planPageSchema, planProgressSchema, planViewSchema } from '../../schemas/plans.js';
import { viewQuery } from '../../schemas/runs.js';
import { repeatHeaders, repeatKeyOf } from '../repeats.js';
import type { Call, Router } from '../router.js';
import { waitQuery } from '../waiting.js';
import { cursor } from './events.js';
import { pageQuery } from './runs.js';

const stillAtWork = { 202: 'The plan was still at work when the time was up.' };

/** `plan` is never text, which the client would read as a path. */
const startSchema = z
  .strictObject({
    id: z.string().optional().meta({ description: 'The same id with the same plan or goal joins that plan.' }),
    plan: planSpecSchema.meta({ id: 'PlanSpec' }).optional(),
    goal: planSpecSchema.shape.goal.optional().meta({ description: 'For the configured model to plan.' }),
    role: authorSchema.shape.role.optional().meta({ description: "`agent` marks the steps as an agent's." }),
  })
  .refine(({ plan, goal }) => (plan === undefined) !== (goal === undefined), 'give either `plan` or `goal`');

/** When the time is up, it answers 202 with the plan as it stands. */
async function atRest({ client, query, http }: Call<z.infer<typeof waitQuery>>, planId: string): Promise<PlanView> {
  const options: PlanWaitOptions = { timeoutMs: query.timeout * 1000, signal: http.req.raw.signal };
  try {
    return await client.plan.wait(planId, options);
  } catch (error) {
    if (!(error instanceof HoldpointError) || error.code !== 'timeout') throw error;
    const view = await client.plan.show(planId);
    if (busyPlanStates.includes(view.state)) http.status(202);
    return view;
  }
}

export function addPlanRoutes(router: Router): void {
  router.add(
    {
      name: 'startPlan',
      method: 'post',
      path: '/plans',
      summary: 'Propose a plan, or give the model a goal. Nothing runs until the plan is approved',
      role: 'propose',
      query: waitQuery,
      headers: repeatHeaders,
      body: startSchema,
      answer: planViewSchema,
      statuses: { 200: 'The plan that has this id already.', 201: 'A new plan.', ...stillAtWork },
    },
    async (call) => {
      const { plan, goal = '', role } = call.body;
      const key = repeatKeyOf(call);
      const id = call.body.id ?? (key && `plan-${key}`);
      const onCreated = (): void => call.http.status(201);
      const started = await call.client.plan.start(plan ?? { goal }, { id, role, detach: true, onCreated });
      return atRest(call, started.id);
    },
  );

  const look = { method: 'get', role: 'view' } as const;
  router.add(
    {
      ...look,
      name: 'listPlans',
      path: '/plans',
      summary: 'List the plans, newest first',
      query: pageQuery.extend({ state: z.enum(planStates).optional() }),
      answer: planPageSchema,
    },
    async ({ client, query }) => {
      const found = await client.plan.list({ ...query, limit: query.limit + 1 });
      const plans = found.slice(0, query.limit);
      return { plans, next: found.length > plans.length ? (plans.at(-1)?.id ?? null) : null };
    },
  );
  router.add(
    {
      ...look,
      name: 'getPlan',
      path: '/plans/{id}',
      summary: "A plan's steps and report",
      query: viewQuery,
      answer: planViewSchema,
    },
    ({ client, param, query }) => client.plan.show(param('id'), { full: query.full === 'true' }),
  );
  router.add(
    {
      ...look,
      name: 'getPlanProgress',
      path: '/plans/{id}/progress',
      summary: "Only the plan's status, and the counts of the step at work",
      answer: planProgressSchema,
    },
    ({ client, param }) => client.plan.progress(param('id')),
  );
  router.add(
    {
      ...look,
      name: 'waitForPlan',
      path: '/plans/{id}/wait',
      summary: 'Wait until the plan has ended or needs a person',
      query: waitQuery,
      answer: planViewSchema,
      statuses: { 200: 'The plan is at rest.', ...stillAtWork },
    },
    (call) => atRest(call, call.param('id')),
  );
  router.add(
    {
      ...look,
      name: 'getPlanLog',
      path: '/plans/{id}/log',
      summary: 'All that has happened to the plan, oldest first',
      query: z.strictObject({ after: cursor.default(0) }),
      answer: planLogSchema,
    },
    async ({ client, param, query }) => {
      const entries = await client.plan.log(param('id'), query.after);
      const last = entries.at(-1)?.number;
      const hasMore = last !== undefined && (await client.plan.log(param('id'), last)).length > 0;
      return { entries, next: hasMore ? last : null };
    },
  );
}
