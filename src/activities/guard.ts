import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../domain/errors.js';
import { type Recorded, recordedSchema } from '../domain/run/restore.js';
import { blockIfBehind } from '../engine/restore.js';
import type { Ledger } from '../ledger/ledger.js';
import { handedBack, workflowType } from '../workflows/messages.js';
import { asActivity } from './as-activity.js';

interface Execution {
  isOurs: boolean;
  recorded: Recorded | null;
}

export interface GuardParts {
  ledger: Ledger;
  engine: { lookUp(workflowId: string, runId: string, isRun: boolean): Promise<Execution>; sharedQueueAdvice: string };
  notify(notice: string): void;
}

type Activity = (...args: never[]) => Promise<unknown>;

const mostRemembered = 5000;

/** No activity runs for another ledger's workflow, or on a ledger that has lost some of its run's work. */
export function guarded(
  activities: Record<string, Activity>,
  { ledger, engine, notify }: GuardParts,
): Record<string, Activity> {
  const executions = new Map<string, Execution>();
  let warned = false;

  const guard = async (activity: Activity, args: never[]): Promise<unknown> => {
    const { info } = Context.current();
    const { workflowId = '', runId = '' } = info.workflowExecution ?? {};
    const isRun = info.workflowType === workflowType;
    const execution =
      executions.get(runId) ?? (await asActivity(() => engine.lookUp(workflowId, runId, isRun)).catch(handBack));
    executions.set(runId, execution);
    if (executions.size > mostRemembered) executions.delete(executions.keys().next().value ?? '');
    if (!execution.isOurs) {
      if (!warned) notify(`This worker has refused the workflow ${workflowId}. ${engine.sharedQueueAdvice}`);
      warned = true;
      handBack(engine.sharedQueueAdvice);
    }
    if (!isRun) return activity(...args);
    await asActivity(() => blockIfBehind(ledger, workflowId, execution.recorded));
    const result = await activity(...args);
    execution.recorded = recordedSchema.safeParse(result).data ?? execution.recorded;
    return result;
  };
  return Object.fromEntries(
    Object.entries(activities).map(([name, activity]) => [name, (...args: never[]) => guard(activity, args)]),
  );
}

/** Nothing has happened, so the workflow offers the work again, which the right worker may then get. */
function handBack(why: unknown): never {
  throw ApplicationFailure.create({ message: messageOf(why), type: handedBack, nextRetryDelay: '100ms' });
}
