import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import type { Ledger } from '../ledger/ledger.js';
import { ledgerMemo, workflowType } from '../workflows/messages.js';
import { defaultTaskQueue } from './endpoint.js';

/** Reads from Temporal whose a workflow is, and how far it has got. */
export class WorkflowRecords {
  private readonly client: Client;
  private readonly ledger: Ledger;
  private readonly taskQueue: string;

  constructor(client: Client, ledger: Ledger, taskQueue: string) {
    this.client = client;
    this.ledger = ledger;
    this.taskQueue = taskQueue;
  }

  /** Whether the execution works for this ledger. */
  async isOurs(workflowId: string, runId?: string): Promise<boolean> {
    return this.owns(await this.client.workflow.getHandle(workflowId, runId).describe());
  }

  async owns({ workflowId, runId, memo, taskQueue, type }: WorkflowExecutionDescription): Promise<boolean> {
    const { ledger } = this;
    if (memo?.[ledgerMemo] !== undefined) return memo[ledgerMemo] === ledger.id;
    if (taskQueue === defaultTaskQueue(ledger.id) || workflowId.startsWith(`deliver/${ledger.id}/`)) return true;
    if (taskQueue !== this.taskQueue) return false;

    // Temporal's own tools and earlier releases set no memo. The ledger that opened the workflow has its first id.
    const isKnown = type === workflowType ? ledger.hasRun(workflowId) : ledger.plans.fingerprintOf(workflowId);
    if (!(await isKnown)) return false;
    const events = (await this.client.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? [];
    const started = events[0]?.workflowExecutionStartedEventAttributes;
    if (!started?.continuedExecutionRunId && !events.some((event) => event.activityTaskCompletedEventAttributes)) {
      const parent = started?.parentWorkflowExecution;
      return !parent || this.isOurs(parent.workflowId ?? '', parent.runId ?? undefined);
    }
    const known =
      type === workflowType ? await ledger.read(workflowId).load() : (await ledger.plans.load(workflowId)).plan;
    return known.execution === started?.firstExecutionRunId;
  }
}
