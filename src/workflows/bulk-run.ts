import { type Command, commandSchema } from '../domain/run/command.js';
import { type Status, storedStatusSchema } from '../domain/run/status.js';
import type { Next } from '../domain/run/step.js';
import { drive } from './drive.js';
import { type RunShown, runDetails, ShownStatus } from './shown-status.js';
import { signalWake } from './step-runs.js';
import { bookkeeping, takeStep } from './steps.js';

/** A run's workflow. `status` only answers queries until the ledger has been read. */
export function bulkRun(status?: Status): Promise<Status> {
  const known = storedStatusSchema.safeParse(status).data;
  let toldPlan = 0;
  return drive<Next, Command>({
    kind: 'run',
    shown: new ShownStatus<RunShown>(known && { status: known }, runDetails),
    commandSchema,
    addressee: ({ runId }) => runId,
    decide: bookkeeping.decideCommand,
    store: bookkeeping.storeMessage,
    open: bookkeeping.openRun,
    look: bookkeeping.lookAtRun,
    signalOthers({ plan }) {
      if (!plan || plan.event <= toldPlan) return undefined;
      toldPlan = plan.event;
      return signalWake(plan.id);
    },
    workOf: ({ step }) => step.kind,
    work: takeStep,
  });
}
