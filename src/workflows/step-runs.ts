import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { getExternalWorkflowHandle, ParentClosePolicy, startChild, workflowInfo } from '@temporalio/workflow';
import type { PlanNext } from '../domain/plan/status.js';
import { shorten } from '../domain/words.js';
import { names, plainInMarkdown, workflowType } from './messages.js';

/** Signals a workflow that may have closed, and says whether it was there. */
export function signalWake(workflowId: string): Promise<boolean> {
  return getExternalWorkflowHandle(workflowId)
    .signal(names.wake)
    .then(
      () => true,
      () => false,
    );
}

/** Sees that each run which the plan has set to work has a workflow that knows of it. */
export class StepRuns {
  private readonly woken = new Map<string, number>();

  async wake(active: PlanNext['active']): Promise<void> {
    for (const { runId, title, events } of active) {
      if (this.woken.get(runId) === events) continue;
      // Either can lose a race with the workflow's own start or end, and then the other works.
      while (!(this.woken.has(runId) && (await signalWake(runId))) && !(await start(runId, title)))
        this.woken.set(runId, -1);
      this.woken.set(runId, events);
    }
  }
}

async function start(workflowId: string, title: string): Promise<boolean> {
  try {
    await startChild(workflowType, {
      workflowId,
      memo: workflowInfo().memo,
      // A list that is half sent must not be cut off with its plan. The plan reads the outcome from the ledger.
      parentClosePolicy: ParentClosePolicy.ABANDON,
      staticSummary: plainInMarkdown(shorten(title, 60)),
      workflowTaskTimeout: '5s',
    });
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  }
}
