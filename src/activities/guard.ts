import { ApplicationFailure, Context } from '@temporalio/activity';
import type { z } from 'zod';
import { messageOf } from '../domain/errors.js';
import type { RecordedOfPlan } from '../domain/run/restore.js';
import { mayRepeatPlan, type Recorded, recordedOfPlanSchema, recordedSchema } from '../domain/run/restore.js';
import { blockIfBehind, blockIfPlanBehind } from '../engine/restore.js';
import type { Ledger } from '../ledger/ledger.js';
import { handedBack, planWorkflowType, workflowType } from '../workflows/messages.js';
import { asActivity } from './as-activity.js';

interface Execution {
  isOurs: boolean;
  ofRun: Recorded | null;
  ofPlan: RecordedOfPlan | null;
}

/** What Temporal knows of a workflow. */
interface Records {
  isOurs(workflowId: string, runId: string): Promise<boolean>;
  lastRecorded<T>(schema: z.ZodType<T>, workflowId: string, runId?: string): Promise<T | null>;
}

export interface GuardParts {
  ledger: Ledger;
  temporal: { records<T>(read: (records: Records) => Promise<T>): Promise<T>; sharedQueueAdvice: string };
  notify(notice: string): void;
}

type Activity = (...args: never[]) => Promise<unknown>;

const mostRemembered = 5000;

/** No activity runs for another ledger's workflow, or on a ledger that has lost some of its run's work. */
export function guarded(
  activities: Record<string, Activity>,
  { ledger, temporal, notify }: GuardParts,
): Record<string, Activity> {
  const executions = new Map<string, Execution>();
  let warned = false;

  const lookUp = (type: string | undefined, workflowId: string, runId: string): Promise<Execution> =>
    temporal.records(async (records) => {
      const execution: Execution = { isOurs: await records.isOurs(workflowId, runId), ofRun: null, ofPlan: null };
      if (!execution.isOurs) return execution;
      if (type === planWorkflowType)
        execution.ofPlan = await records.lastRecorded(recordedOfPlanSchema, workflowId, runId);
      if (type !== workflowType) return execution;
      // A step's run can be approved by itself, before its plan's workflow has done anything.
      const run = (await ledger.hasRun(workflowId)) ? await ledger.read(workflowId).load() : null;
      if (run?.plan !== undefined && mayRepeatPlan(run)) {
        await blockIfPlanBehind(ledger, run.plan, await records.lastRecorded(recordedOfPlanSchema, run.plan));
      }
      return { ...execution, ofRun: await records.lastRecorded(recordedSchema, workflowId, runId) };
    });

  const guard = async (activity: Activity, args: never[]): Promise<unknown> => {
    const { info } = Context.current();
    const { workflowId = '', runId = '' } = info.workflowExecution ?? {};
    const isRun = info.workflowType === workflowType;
    const execution =
      executions.get(runId) ?? (await asActivity(() => lookUp(info.workflowType, workflowId, runId)).catch(handBack));
    executions.set(runId, execution);
    if (executions.size > mostRemembered) executions.delete(executions.keys().next().value ?? '');
    if (!execution.isOurs) {
      if (!warned) notify(`This worker has refused the workflow ${workflowId}. ${temporal.sharedQueueAdvice}`);
      warned = true;
      handBack(temporal.sharedQueueAdvice);
    }
    if (isRun) await asActivity(() => blockIfBehind(ledger, workflowId, execution.ofRun));
    else if (execution.ofPlan) await asActivity(() => blockIfPlanBehind(ledger, workflowId, execution.ofPlan));
    const result = await activity(...args);
    execution.ofRun = recordedSchema.safeParse(result).data ?? execution.ofRun;
    const ofPlan = recordedOfPlanSchema.safeParse(result).data;
    if (!ofPlan) return result;
    // The history keeps the highest count, in case the same backup is restored again.
    execution.ofPlan = { effectRuns: Math.max(ofPlan.effectRuns, execution.ofPlan?.effectRuns ?? 0) };
    return Object.assign({}, result, execution.ofPlan);
  };
  return Object.fromEntries(
    Object.entries(activities).map(([name, activity]) => [name, (...args: never[]) => guard(activity, args)]),
  );
}

/** Nothing has happened, so the workflow offers the work again, which the right worker may then get. */
function handBack(why: unknown): never {
  throw ApplicationFailure.create({ message: messageOf(why), type: handedBack, nextRetryDelay: '100ms' });
}
