import { z } from 'zod';
import type { PlanView, PlanWaitOptions } from '../../../client.js';
import { HoldpointError } from '../../../domain/errors.js';
import { busyPlanStates, planStates } from '../../../domain/plan/situation.js';
import { authorSchema, planSpecSchema } from '../../../domain/plan/spec.js';
import { listPage } from '../../present/requests.js';
import {
  planLogSchema,
  planOutlineSchema,
  planPageSchema,
  planProgressSchema,
  planViewSchema,
  stepViewSchema,
} from '../../schemas/plans.js';
import { viewQuery } from '../../schemas/runs.js';
import { cursor, listQuery, nextAfter, repeatHeaders, repeatKeyOf, waitQuery } from '../conventions.js';
import type { Call, Router } from '../router.js';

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

export function addPlanRoutes({ get, post }: Router): void {
  post('startPlan', '/plans', 'Propose a plan, or give the model a goal. Nothing runs until the plan is approved', {
    role: 'propose',
    query: waitQuery,
    headers: repeatHeaders,
    body: startSchema,
    answer: planViewSchema,
    statuses: { 200: 'The plan that has this id already.', 201: 'A new plan.', ...stillAtWork },
  }).handle(async (call) => {
    const { plan, goal = '', role } = call.body;
    const key = repeatKeyOf(call);
    const id = call.body.id ?? (key && `plan-${key}`);
    const onCreated = (): void => call.http.status(201);
    const started = await call.client.plan.start(plan ?? { goal }, { id, role, detach: true, onCreated });
    return atRest(call, started.id);
  });

  get('listPlans', '/plans', 'List the plans, newest first', {
    query: listQuery.extend({ state: z.enum(planStates).optional() }),
    answer: planPageSchema,
  }).handle(({ client, query }) => listPage(client.plan.list, query).then(({ page, next }) => ({ plans: page, next })));

  get('getPlan', '/plans/{id}', "A plan's steps and report", { query: viewQuery, answer: planViewSchema }).handle(
    ({ client, id, query }) => client.plan.show(id, { full: query.full === 'true' }),
  );

  get('getPlanOutline', '/plans/{id}/outline', "The plan without its steps' inputs and outputs", {
    answer: planOutlineSchema,
  }).handle(async ({ client, id }) => {
    const plan = await client.plan.show(id);
    return { ...plan, steps: plan.steps.map(({ input, filledInput, output, ...step }) => step) };
  });

  get('getStep', '/plans/{id}/steps/{number}', 'One step', { answer: stepViewSchema }).handle(async (call) => {
    const { steps } = await call.client.plan.show(call.id, { full: true });
    const wanted = call.param('number');
    const step = steps.find(({ number }) => `${number}` === wanted);
    if (step) return step;
    throw new HoldpointError('not_found', `The plan has no step with the number ${JSON.stringify(wanted)}.`);
  });

  get('getPlanProgress', '/plans/{id}/progress', "Only the plan's status, and the counts of the step at work", {
    answer: planProgressSchema,
  }).handle(({ client, id }) => client.plan.progress(id));

  get('waitForPlan', '/plans/{id}/wait', 'Wait until the plan has ended or needs a person', {
    query: waitQuery,
    answer: planViewSchema,
    statuses: { 200: 'The plan is at rest.', ...stillAtWork },
  }).handle((call) => atRest(call, call.id));

  get('getPlanLog', '/plans/{id}/log', 'All that has happened to the plan, oldest first', {
    query: z.strictObject({ after: cursor.default(0) }),
    answer: planLogSchema,
  }).handle(async ({ client, id, query }) => {
    const entries = await client.plan.log(id, query.after);
    return { entries, next: await nextAfter(entries, (last) => client.plan.log(id, last)) };
  });
}
