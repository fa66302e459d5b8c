import { HoldpointError } from '../domain/errors.js';
import type { RunView } from '../domain/report/views.js';
import { objectionToYes } from '../domain/rules/yes-flag.js';
import type { JobInput } from '../domain/run/job.js';
import type { Run } from '../domain/run/run.js';
import { viewRun } from '../engine/views.js';
import type { Context } from './context.js';
import { sendCommand } from './decide.js';
import { dryRun, type StartOptions, startRun } from './start.js';
import { type WaitOptions, waitForRest } from './wait.js';

export interface RunOptions extends StartOptions, WaitOptions {
  /** Approve the preview, if the work is reversible. */
  yes?: boolean;
  /** Return once the run is previewed or approved, without waiting for its end. */
  detach?: boolean;
  /** Only preview, and leave no run. */
  dryRun?: boolean;
  /** Called with the preview that `yes` is about to approve. */
  onPreview?(view: RunView): void;
}

export async function runJob(context: Context, job: JobInput | string, options: RunOptions): Promise<RunView> {
  if (options.dryRun) return dryRun(context, job, options);
  let run = await startRun(context, job, options);
  if (!run.approved) run = await waitForRest(context, run.id, options);
  if (options.yes && run.state === 'awaiting_approval') run = await approveUnseen(context, run, options);
  return viewRun(context.ledger, options.detach ? run : await waitForRest(context, run.id, options));
}

async function approveUnseen(context: Context, run: Run, { onPreview }: RunOptions): Promise<Run> {
  const objection = objectionToYes(run);
  if (objection) {
    context.notify(objection);
    return run;
  }
  onPreview?.(await viewRun(context.ledger, run));
  try {
    return await sendCommand(context, { type: 'approve', runId: run.id, seen: run.digest ?? '' });
  } catch (error) {
    // Another caller with the same id has approved it, a message has come first, or it needs a second person.
    if (!(error instanceof HoldpointError) || error.code === 'unreachable') throw error;
    const now = await context.ledger.read(run.id).load();
    if (now.state === 'awaiting_approval') context.notify(error.message);
    return now;
  }
}
