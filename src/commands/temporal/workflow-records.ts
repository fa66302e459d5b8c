import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import type { z } from 'zod';
import type { Ledger } from '../../ledger/ledger.js';
import { ledgerMemo, workflowType } from '../../workflows/messages.js';
import { defaultTaskQueue } from './endpoint.js';

/** Reads from Temporal whose a workflow is, and how far it has got. */
export class WorkflowRecords {
  constructor(
    private readonly client: Client,
    private readonly ledger: Ledger,
    private readonly taskQueue: string,
  ) {}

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

  /** What an activity last reported in this form, in this execution (or the latest) or else in an earlier one. */
  async lastRecorded<T>(schema: z.ZodType<T>, workflowId: string, runId?: string): Promise<T | null> {
    const own = await (runId ? this.lastIn(schema, workflowId, runId) : this.lastOfOurs(schema, workflowId));
    if (own) return own;
    // Temporal lists the newest first. A run's id holds no quote.
    for await (const earlier of this.client.workflow.list({ query: `WorkflowId = '${workflowId}'`, pageSize: 20 })) {
      if (earlier.runId === runId) continue;
      const recorded = await this.lastOfOurs(schema, workflowId, earlier.runId);
      if (recorded) return recorded;
    }
    return null;
  }

  private async lastOfOurs<T>(schema: z.ZodType<T>, workflowId: string, runId?: string): Promise<T | null> {
    try {
      return (await this.isOurs(workflowId, runId)) ? await this.lastIn(schema, workflowId, runId) : null;
    } catch (error) {
      // The list lags behind the end of a history's retention.
      if (error instanceof Error && error.name === 'WorkflowNotFoundError') return null;
      throw error;
    }
  }

  private async lastIn<T>(schema: z.ZodType<T>, workflowId: string, runId?: string): Promise<T | null> {
    const { workflowService, options } = this.client;
    const request = { namespace: options.namespace, execution: { workflowId, runId }, maximumPageSize: 20 };
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await workflowService.getWorkflowExecutionHistoryReverse({ ...request, nextPageToken });
      for (const event of page.history?.events ?? []) {
        const [payload] = event.activityTaskCompletedEventAttributes?.result?.payloads ?? [];
        const result = payload && options.loadedDataConverter.payloadConverter.fromPayload(payload);
        const recorded = schema.safeParse(result).data;
        if (recorded) return recorded;
      }
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length);
    return null;
  }
}
