import { randomUUID } from 'node:crypto';
import { HoldpointError } from '../../domain/errors.js';
import { planCommandSchema, type ReadyPlanCommand } from '../../domain/plan/command.js';
import { situationOf, unanswered } from '../../domain/plan/situation.js';
import { refuseIfUnseen } from '../../domain/rules/unseen-messages.js';
import { statusOfSnapshot } from '../../engine/views.js';
import type { PlanSnapshot } from '../../ledger/plan-transaction.js';
import { type Context, checked } from '../context.js';
import { sendToWorkflow } from '../decide.js';
import { waitForPlan } from '../wait.js';

export interface PlanDecisionOptions {
  /** A command with the id of an earlier one gets that one's answer, and does nothing. */
  commandId?: string;
}

/** Sends a command and returns the plan after it. A refusal is thrown. */
export async function sendPlanCommand(
  context: Context,
  ready: ReadyPlanCommand,
  options: PlanDecisionOptions = {},
): Promise<PlanSnapshot> {
  const { ledger, temporal, actor } = context;
  const command = checked(planCommandSchema, { ...ready, id: options.commandId ?? randomUUID(), actor });
  const { planId } = command;
  const status = statusOfSnapshot(await ledger.plans.load(planId));
  const reply = await sendToWorkflow(context, {
    id: planId,
    earlier: () => ledger.plans.replyTo(planId, command.id),
    send: () => temporal.decide({ plan: status }, command),
    lookCommand: `plan show ${planId}`,
  });
  if (!reply.accepted) throw new HoldpointError(reply.code, reply.message);
  return ledger.plans.load(planId);
}

/** The digest that a resume without one answers, once the plan has taken in its messages. */
export async function currentDigest(context: Context, planId: string, commandId?: string): Promise<string> {
  const { ledger, actor } = context;
  const snapshot = await ledger.plans.load(planId);
  const isPausing = statusOfSnapshot(snapshot).state === 'pausing';
  const { plan, children } = isPausing ? await waitForPlan(context, planId) : snapshot;
  const { state, awaiting, run } = situationOf(plan, children);
  const digest = awaiting?.digest ?? '';
  const isRepeat = commandId !== undefined && (await ledger.plans.replyTo(planId, commandId)) !== null;
  if (state === 'paused' && !isRepeat) {
    // A message may have gone straight to the step's run. One that the plan passed on counts as the plan has it.
    const ofRun = run ? await ledger.read(run.id).messages(run.answered) : [];
    const asSaid = ofRun.map((message) => plan.messages.find(({ id }) => id === message.id) ?? message);
    refuseIfUnseen(`Plan ${planId}`, actor, [...unanswered(plan, children), ...asSaid], digest);
  }
  return digest;
}
