import { ActivityFailure, ApplicationFailure, proxyActivities, TimeoutFailure } from '@temporalio/workflow';
import type { PlanActivities } from '../activities/plan.js';
import { type PlanCommand, planCommandSchema } from '../domain/plan/command.js';
import { type PlanNext, type PlanStatus, planStatusSchema } from '../domain/plan/status.js';
import { drive } from './drive.js';
import { plainInMarkdown } from './messages.js';
import { type PlanShown, planDetails, ShownStatus } from './shown-status.js';
import { StepRuns } from './step-runs.js';
import { bookkeepingOptions, type WorkflowSettings, wasHandedBack } from './steps.js';

const bookkeeping = proxyActivities<PlanActivities>(bookkeepingOptions);
/** Histories know this activity as `tendPlan`. */
const reconcile = bookkeeping.tendPlan;

/** A plan's workflow. `status` only answers queries until the ledger has been read. */
export function planRun(status?: PlanStatus): Promise<PlanStatus> {
  const known = planStatusSchema.safeParse(status).data;
  const runs = new StepRuns();
  return drive<PlanNext, PlanCommand>({
    kind: 'plan',
    shown: new ShownStatus<PlanShown>(known && { status: known, outline: [] }, planDetails),
    commandSchema: planCommandSchema,
    addressee: ({ planId }) => planId,
    decide: bookkeeping.decidePlanCommand,
    store: bookkeeping.storePlanMessage,
    open: bookkeeping.openPlan,
    look: reconcile,
    signalOthers: ({ active }) => runs.wake(active),
    workOf: (next) => next.work,
    work,
  });
}

const longestStep = '15m';

async function work(planId: string, { work, step }: PlanNext, settings: WorkflowSettings): Promise<PlanNext> {
  const activities = proxyActivities<PlanActivities>({
    startToCloseTimeout: longestStep,
    heartbeatTimeout: settings.heartbeatTimeoutMs,
    allowEagerDispatch: !settings.sharesQueue,
    retry: { initialInterval: settings.retryIntervalMs, maximumAttempts: 3 },
    summary: plainInMarkdown(step ?? 'planner'),
  });
  try {
    return await (work === 'execute' ? activities.executeStep(planId) : activities.consultPlanner(planId));
  } catch (error) {
    if (!(error instanceof ActivityFailure)) throw error;
    if (wasHandedBack(error, settings)) return reconcile(planId);
    const { cause } = error;
    if (cause instanceof ApplicationFailure) return bookkeeping.giveUpPlanWork(planId, { work, step }, cause.message);
    const hangs = cause instanceof TimeoutFailure && cause.timeoutType === 'START_TO_CLOSE';
    // A missed heartbeat means that a worker died or froze, which is no fault of the step.
    return hangs
      ? bookkeeping.giveUpPlanWork(planId, { work, step }, `it took over ${longestStep}`)
      : reconcile(planId);
  }
}
