import { allHandlersFinished, CancellationScope, condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { Settings } from '../activities/index.js';
import { commandSchema } from '../domain/run/command.js';
import { type Status, storedStatusSchema } from '../domain/run/status.js';
import { DeliveryNotifier } from './delivery-notifier.js';
import { type RunShown, runDetails } from './details.js';
import { type Inbox, setHandlers } from './handlers.js';
import { historyIsLong } from './history.js';
import { ShownStatus } from './mirror.js';
import { nudge } from './step-runs.js';
import { bookkeeping, takeStep } from './steps.js';

/** Drives the run whose id is the workflow's. The ledger holds every fact; `status` only answers queries until it is read. */
export async function bulkRun(status?: Status): Promise<Status> {
  const { workflowId: runId, firstExecutionRunId } = workflowInfo();
  const known = storedStatusSchema.safeParse(status).data;
  const mirror = new ShownStatus<RunShown>(known && { status: known }, runDetails);
  const inbox: Inbox = { woken: false, cancel: 'none' };
  const opening = CancellationScope.nonCancellable(() => bookkeeping.openRun(runId, firstExecutionRunId));
  const { decideCommand: decide, storeMessage: store } = bookkeeping;
  setHandlers(runId, opening, { commandSchema, addressee: (command) => command.runId, decide, store, mirror }, inbox);
  return CancellationScope.nonCancellable(async () => drive(runId, await opening, mirror, inbox));
}

async function drive(runId: string, settings: Settings, mirror: ShownStatus<RunShown>, inbox: Inbox): Promise<Status> {
  const woken = (): boolean => inbox.woken;
  const notifier = new DeliveryNotifier({ kind: 'run', id: runId });
  inbox.woken = false;
  let next = await bookkeeping.lookAtRun(runId);
  for (let toldPlan = 0; ; ) {
    mirror.show(next, settings.searchable);
    notifier.announce(next.event);
    if (next.plan && next.plan.event > toldPlan) {
      toldPlan = next.plan.event;
      await nudge(next.plan.id);
    }
    await condition(
      () => allHandlersFinished() && inbox.cancel !== 'storing' && (next.step.kind !== 'end' || notifier.isDone),
    );
    // Temporal delivers only one cancel to an execution, so the next one needs a new execution.
    if (historyIsLong() || inbox.cancel === 'stored') {
      return continueAsNew<typeof bulkRun>(next.status);
    }

    if (woken()) {
      inbox.woken = false;
      next = await bookkeeping.lookAtRun(runId);
    } else if (next.step.kind === 'end') return next.status;
    else if (next.step.kind === 'wait') await condition(woken);
    else next = await takeStep(runId, next, settings, woken);
  }
}
