import { HoldpointError, isBadInput } from '../../domain/errors.js';
import type { Entry, Revised } from '../../domain/plan/log.js';
import type { Consultation } from '../../domain/plan/planner.js';
import { objectionToReplan } from '../../domain/plan/replan.js';
import { situationOf, unanswered } from '../../domain/plan/situation.js';
import type { Replan } from '../../domain/plan/spec.js';
import { stepViewOf } from '../../domain/plan/step-view.js';
import type { PlanSnapshot } from '../../ledger/plan-transaction.js';
import { appendAndCheck } from './checks.js';
import { type PlanResources, plannerOf, withTools } from './tools.js';

/** A planner that keeps mending its own steps has to come back to a person. */
const mostCallsAlone = 8;

/** Asks the model for a plan or a change of it. Its reply is checked like anyone's, and approves nothing. */
export async function consultPlanner(resources: PlanResources, planId: string): Promise<void> {
  const snapshot = await resources.ledger.plans.load(planId);
  const { plan, children } = snapshot;
  if (situationOf(plan, children).work !== 'consult') return;
  const entry = await replyFor(resources, snapshot).catch((error: unknown): Entry => {
    // Temporal tries again after a rate limit or an outage, and the workflow reports one that lasts.
    if (!(error instanceof HoldpointError) || error.code === 'unreachable') throw error;
    return { type: 'planner_failed', cause: error.message };
  });
  await resources.ledger.plans.change(planId, async (tx) => {
    // A reply to a plan that has changed since is dropped, and the planner is asked again.
    if (tx.plan.version !== plan.version || tx.situation.work !== 'consult') return;
    if (entry.type !== 'revised' || !objectionToReplan(tx.plan, tx.children, entry)) await appendAndCheck(tx, [entry]);
  });
}

async function replyFor(resources: PlanResources, snapshot: PlanSnapshot): Promise<Entry> {
  const { plan, children } = snapshot;
  if (plan.planner.calls >= mostCallsAlone) {
    throw new HoldpointError('refused', `it was asked ${mostCallsAlone} times in a row without a person.`);
  }
  const entryOf = async (reply: Replan): Promise<Revised> => ({
    ...(await withTools(resources, { ...reply, by: { role: 'agent', name: 'planner' } })),
    consulted: true,
  });
  const objectTo = async (reply: Replan): Promise<string | null> => {
    if (plan.steps.length === 0 && !(reply.add?.length && reply.restatement))
      return 'a new plan needs a restatement and at least one step';
    try {
      return objectionToReplan(plan, children, await entryOf(reply));
    } catch (error) {
      if (isBadInput(error)) return error.message;
      throw error;
    }
  };
  const reply = await (await plannerOf(resources)).consult({ ...consultationOf(snapshot), objectTo });
  const objection = await objectTo(reply);
  if (objection) throw new HoldpointError('refused', `its reply does not fit the plan: ${objection}`);
  return entryOf(reply);
}

function consultationOf({ plan, children }: PlanSnapshot): Omit<Consultation, 'objectTo'> {
  const situation = situationOf(plan, children);
  const { pendingEvent } = plan.planner;
  const messages = unanswered(plan, children).map(({ text }) => text);
  return {
    trigger: pendingEvent?.trigger ?? (messages.length > 0 ? 'message' : 'review'),
    detail: pendingEvent?.detail ?? '',
    messages,
    plan,
    steps: plan.steps.map((step) => stepViewOf(plan, children, situation, step)),
  };
}
