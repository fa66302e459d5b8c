import type { PlanCommand } from '../domain/plan/command.js';
import type { PlanNext } from '../domain/plan/status.js';
import type { Reply } from '../domain/run/command.js';
import { checkText, type Message } from '../domain/run/message.js';
import { consultPlanner } from '../engine/plan/consult.js';
import { decidePlanCommand } from '../engine/plan/decide.js';
import { executeStep, type PlanContext } from '../engine/plan/execute.js';
import { reconcilePlan } from '../engine/plan/reconcile.js';
import type { PlanResources } from '../engine/plan/tools.js';
import { asActivity, asPrivateActivity, causeOf } from './as-activity.js';
import type { Settings } from './index.js';

export interface PlanActivities {
  openPlan(planId: string, execution: string): Promise<Settings>;
  /** Reconciles the plan with its runs. Histories know it by this name. */
  tendPlan(planId: string): Promise<PlanNext>;
  executeStep(planId: string): Promise<PlanNext>;
  consultPlanner(planId: string): Promise<PlanNext>;
  /** Records that the work which `failed` asked for kept failing, unless the plan has moved on since. */
  giveUpPlanWork(planId: string, failed: Pick<PlanNext, 'work' | 'step'>, cause: string): Promise<PlanNext>;
  decidePlanCommand(command: PlanCommand): Promise<Reply>;
  storePlanMessage(planId: string, message: Message): Promise<void>;
}

export function createPlanActivities(resources: PlanResources, settings: () => Settings): PlanActivities {
  const { ledger } = resources;
  const { plans } = ledger;
  const thenTend = (planId: string, work: (context: PlanContext) => Promise<void>): Promise<PlanNext> =>
    asPrivateActivity(ledger, async (heartbeat) => {
      await work({ ...resources, heartbeat });
      return reconcilePlan(ledger, planId);
    });
  return {
    openPlan: (planId, execution) =>
      asActivity(async () => {
        await plans.change(planId, (tx) => tx.open(execution));
        return settings();
      }),
    tendPlan: (planId) => asActivity(() => reconcilePlan(ledger, planId)),
    executeStep: (planId) => thenTend(planId, (context) => executeStep(context, planId)),
    consultPlanner: (planId) => thenTend(planId, (context) => consultPlanner(context, planId)),
    giveUpPlanWork: (planId, failed, message) =>
      asActivity(async () => {
        const cause = await causeOf(ledger, planId, message);
        await plans.change(planId, async (tx) => {
          const { work, step } = tx.situation;
          if (work !== failed.work || (step?.spec.id ?? null) !== failed.step) return;
          await tx.append(
            step ? { type: 'failed', step: step.number, problem: cause } : { type: 'planner_failed', cause },
          );
        });
        return reconcilePlan(ledger, planId);
      }),
    decidePlanCommand: (command) =>
      asPrivateActivity(ledger, async () =>
        forHistory(command, await decidePlanCommand(resources, command, settings().secondPerson)),
      ),
    storePlanMessage: (planId, message) =>
      asActivity(async () => {
        checkText(message.text);
        await plans.change(planId, (tx) => tx.receive(message));
      }),
  };
}

/** Checking a new step reads its file, so its refusal may quote a row. The client reads that one from the ledger. */
function forHistory({ type }: PlanCommand, reply: Reply): Reply {
  if (reply.accepted || reply.code === 'unreachable' || (type !== 'edit' && type !== 'revise')) return reply;
  return { ...reply, message: 'The change was refused. The reason may quote a row, so it is kept in the ledger.' };
}
