import { randomUUID } from 'node:crypto';
import { HoldpointError } from '../../domain/errors.js';
import type { PlanCommand } from '../../domain/plan/command.js';
import { decidePlan } from '../../domain/plan/decide.js';
import { activeSteps } from '../../domain/plan/plan.js';
import { replanOf } from '../../domain/plan/replan.js';
import { objectionToApprover } from '../../domain/rules/second-person.js';
import type { Command, ReadyCommand, Reply } from '../../domain/run/command.js';
import { isReversible, type Run } from '../../domain/run/run.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { PlanTransaction } from '../../ledger/plan-transaction.js';
import { decideIn } from '../decide.js';
import { appendAndCheck } from './checks.js';
import { type PlanResources, withTools } from './tools.js';

/** The one compare-and-set of a decision on a plan. A repeat gets the first answer. */
export async function decidePlanCommand(
  resources: PlanResources,
  command: PlanCommand,
  secondPerson: boolean,
): Promise<Reply> {
  const { plans } = resources.ledger;
  const once = (decide: Parameters<typeof plans.change<Reply>>[1]): Promise<Reply> =>
    plans.change(command.planId, async (tx) => {
      const earlier = await tx.replyTo(command.id);
      if (earlier) return earlier;
      const reply = await decide(tx);
      await tx.addDecision(command.id, reply);
      return reply;
    });
  try {
    // Checking a step reads its connections, which must not happen under the plan's lock.
    const replan = replanOf((await plans.load(command.planId)).plan, command);
    const revised = replan && (await withTools(resources, replan));
    return await once(async (tx) => {
      if (JSON.stringify(replanOf(tx.plan, command)) !== JSON.stringify(replan)) {
        throw new HoldpointError('stale', 'The step was changed by someone else just now. Nothing was changed.');
      }
      const { entries, orders } = decidePlan(tx.plan, tx.children, command, revised, secondPerson);
      for (const order of orders) await orderRun(tx, order, command.actor, secondPerson);
      await appendAndCheck(tx, entries);
      return { accepted: true };
    });
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    const refusal: Reply = { accepted: false, code: error.code, message: error.message };
    if (error.code !== 'unreachable') return once(() => refusal);
    // An outage is no answer to keep: the same command again must be judged anew.
    return (await plans.replyTo(command.planId, command.id)) ?? refusal;
  }
}

/** A list that the plan has taken back may have been sent by a later run, in other words. */
export async function objectionToRetry(ledger: Ledger, run: Run): Promise<string | null> {
  if (run.plan === undefined || isReversible(run)) return null;
  const { plan } = await ledger.plans.load(run.plan);
  const stands =
    activeSteps(plan).some(({ runId }) => runId === run.id) && !plan.ending && plan.end?.kind !== 'stopped';
  return stands ? null : `its plan ${plan.id} has taken this step back, or was stopped`;
}

/** Approving a step's run is approving the step, so it counts only while the plan asks for just that. */
export function approveStepRun(
  ledger: Ledger,
  planId: string,
  command: Command,
  secondPerson: boolean,
): Promise<Reply> {
  return ledger.plans.change(planId, async (tx) => {
    const { awaiting, run, step, state } = tx.situation;
    const isAsked = awaiting?.kind === 'step' && run?.id === command.runId;
    const ofPerson = secondPerson && step ? objectionToApprover(tx.plan, step, command.actor) : null;
    const objection = isAsked
      ? ofPerson
      : `its plan ${planId} is ${state.replace('_', ' ')}, and does not ask for this step now`;
    const wasApproved = tx.children.get(command.runId)?.approved;
    const reply = await tx.changeRun(command.runId, (child) =>
      decideIn(child, command, { ofPlan: objection, secondPerson }),
    );
    if (isAsked && step && !wasApproved && tx.children.get(command.runId)?.approved) {
      await tx.append({ type: 'step_approved', step: step.number, actor: command.actor });
    }
    return reply;
  });
}

/** Decides for one of the plan's runs, in the plan's commit. A refusal is thrown, and takes that commit with it. */
export async function orderRun(
  tx: PlanTransaction,
  command: ReadyCommand,
  actor: string,
  secondPerson = false,
): Promise<void> {
  const reply = await tx.changeRun(command.runId, (run) =>
    decideIn(run, { ...command, id: randomUUID(), actor }, { secondPerson }),
  );
  if (!reply.accepted) throw new HoldpointError(reply.code, reply.message);
}
