import { parsePlan, readPlanFile } from '../../config/plan-file.js';
import { hashOf } from '../../domain/digest.js';
import { badInput, HoldpointError } from '../../domain/errors.js';
import { fold } from '../../domain/plan/fold.js';
import type { Entry } from '../../domain/plan/log.js';
import { blankPlan } from '../../domain/plan/plan.js';
import { objectionToReplan } from '../../domain/plan/replan.js';
import { type Author, type PlanSpec, planSpecSchema } from '../../domain/plan/spec.js';
import { type Destination, destinationSchema } from '../../domain/subscription.js';
import { plannerOf, withTools } from '../../engine/plan/tools.js';
import { type Context, checked } from '../context.js';
import { checkId, claimWorkflowId, idFor } from '../ids.js';
import { configuredDestinations, subscribe } from '../subscribe.js';
import { wakePlan } from '../wait.js';

/** A plan, the path of a plan file, or a goal alone for the configured model to plan. */
export type PlanSource = PlanSpec | string | { goal: string };

export interface PlanStartOptions {
  /** The same id with the same plan or goal joins that plan. With another it is refused. */
  id?: string;
  /** `agent` marks the steps as an agent's, whose reasons are only its stated ones. */
  role?: Author['role'];
  /** Told of the plan from its first event on. */
  reportTo?: Destination[];
  /** Called unless the plan was there already. */
  onCreated?(): void;
}

/** Creates the plan and its workflow, or joins the one that has this id. Nothing runs until it is approved. */
export async function startPlan(context: Context, source: PlanSource, options: PlanStartOptions): Promise<string> {
  const { plans } = context.ledger;
  const wanted = specOf(source);
  const id = options.id ?? idFor(wanted.goal);
  checkId(id, 'plan');
  const fingerprint = hashOf(wanted);
  const reportTo = checked(destinationSchema.array(), options.reportTo ?? []);
  let created = false;
  if ((await plans.fingerprintOf(id)) === null) {
    const entries = await firstEntries(context, id, wanted, options.role ?? 'user');
    await claimWorkflowId(context, id, 'plan');
    created = await plans.create(id, fingerprint, entries, [...reportTo, ...configuredDestinations(context)]);
  }
  if ((await plans.fingerprintOf(id)) !== fingerprint) {
    throw new HoldpointError('refused', `Plan ${id} exists, with another goal or other steps. Choose another id.`);
  }
  if (created) options.onCreated?.();
  for (const destination of created ? [] : reportTo) await subscribe(context, { kind: 'plan', id }, destination);
  const snapshot = await plans.load(id);
  if (snapshot.plan.execution === null) {
    await context.temporal.ensure();
    await wakePlan(context, snapshot);
  }
  return id;
}

function specOf(source: PlanSource): PlanSpec | { goal: string } {
  if (typeof source === 'string') return readPlanFile(source);
  const isGoal = source !== null && typeof source === 'object' && Object.keys(source).join() === 'goal';
  return isGoal ? checked(planSpecSchema.pick({ goal: true }), source) : parsePlan(source);
}

async function firstEntries(
  context: Context,
  id: string,
  wanted: PlanSpec | { goal: string },
  role: Author['role'],
): Promise<Entry[]> {
  const resources = await context.resources();
  const { actor } = context;
  if (!('steps' in wanted)) {
    await plannerOf(resources);
    return [{ type: 'created', goal: wanted.goal, actor, source: 'model' }];
  }
  const { goal, restatement, steps, checks } = wanted;
  const created: Entry = { type: 'created', goal, actor, source: role === 'agent' ? 'agent' : 'file' };
  const by = { role, name: actor };
  const revised = await withTools(resources, { by, reason: 'The first plan.', restatement, add: steps, checks });
  const objection = objectionToReplan(fold(blankPlan(id), [created]), new Map(), revised);
  if (objection) throw badInput(`The plan cannot run: ${objection}.`);
  return [created, revised];
}
