import {
  ActivityFailure,
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  proxyActivities,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { Settings } from '../activities/index.js';
import type { PlanActivities } from '../activities/plan.js';
import { planCommandSchema } from '../domain/plan/command.js';
import { type PlanNext, type PlanStatus, planStatusSchema } from '../domain/plan/status.js';
import { DeliveryNotifier } from './delivery-notifier.js';
import { type PlanShown, planDetails } from './details.js';
import { type Inbox, setHandlers } from './handlers.js';
import { historyIsLong } from './history.js';
import { plainInMarkdown } from './messages.js';
import { ShownStatus } from './mirror.js';
import { StepRuns } from './step-runs.js';
import { untilTheLedgerAnswers, type WorkflowSettings, wasHandedBack } from './steps.js';

const bookkeeping = proxyActivities<PlanActivities>(untilTheLedgerAnswers);

/** Drives the plan whose id is the workflow's. The ledger holds every fact; `status` only answers queries until it is read. */
export async function planRun(status?: PlanStatus): Promise<PlanStatus> {
  const { workflowId: planId, firstExecutionRunId } = workflowInfo();
  const known = planStatusSchema.safeParse(status).data;
  const mirror = new ShownStatus<PlanShown>(known && { status: known, outline: [] }, planDetails);
  const inbox: Inbox = { woken: false, cancel: 'none' };
  const opening = CancellationScope.nonCancellable(() => bookkeeping.openPlan(planId, firstExecutionRunId));
  const { decidePlanCommand: decide, storePlanMessage: store } = bookkeeping;
  setHandlers(
    planId,
    opening,
    { commandSchema: planCommandSchema, addressee: (command) => command.planId, decide, store, mirror },
    inbox,
  );
  return CancellationScope.nonCancellable(async () => drive(planId, await opening, mirror, inbox));
}

async function drive(
  planId: string,
  settings: Settings,
  mirror: ShownStatus<PlanShown>,
  inbox: Inbox,
): Promise<PlanStatus> {
  const notifier = new DeliveryNotifier({ kind: 'plan', id: planId });
  const runs = new StepRuns();
  inbox.woken = false;
  let next = await bookkeeping.tendPlan(planId);
  for (;;) {
    mirror.show(next, settings.searchable);
    notifier.announce(next.event);
    await runs.wake(next.active);
    await condition(
      () => allHandlersFinished() && inbox.cancel !== 'storing' && (next.work !== 'end' || notifier.isDone),
    );
    if (historyIsLong() || inbox.cancel === 'stored') return continueAsNew<typeof planRun>(next.status);

    if (inbox.woken) {
      inbox.woken = false;
      next = await bookkeeping.tendPlan(planId);
    } else if (next.work === 'end') return next.status;
    else if (next.work === 'wait') await condition(() => inbox.woken);
    else next = await work(planId, next, settings);
  }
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
    if (wasHandedBack(error, settings)) return bookkeeping.tendPlan(planId);
    const { cause } = error;
    if (cause instanceof ApplicationFailure) return bookkeeping.giveUpPlanWork(planId, { work, step }, cause.message);
    const hangs = cause instanceof TimeoutFailure && cause.timeoutType === 'START_TO_CLOSE';
    // A missed heartbeat means that a worker died or froze, which is no fault of the step.
    return hangs
      ? bookkeeping.giveUpPlanWork(planId, { work, step }, `it took over ${longestStep}`)
      : bookkeeping.tendPlan(planId);
  }
}
