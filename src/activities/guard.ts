import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../domain/errors.js';
import type { Ledger } from '../ledger/ledger.js';
import { handedBack } from '../workflows/messages.js';
import { asActivity } from './as-activity.js';

interface Execution {
  isOurs: boolean;
}

export interface GuardParts {
  ledger: Ledger;
  engine: { lookUp(workflowId: string, runId: string): Promise<Execution>; sharedQueueAdvice: string };
  notify(notice: string): void;
}

type Activity = (...args: never[]) => Promise<unknown>;

const mostRemembered = 5000;

/** No activity runs for another ledger's workflow. */
export function guarded(
  activities: Record<string, Activity>,
  { engine, notify }: GuardParts,
): Record<string, Activity> {
  const executions = new Map<string, Execution>();
  let warned = false;

  const guard = async (activity: Activity, args: never[]): Promise<unknown> => {
    const { info } = Context.current();
    const { workflowId = '', runId = '' } = info.workflowExecution ?? {};
    const execution =
      executions.get(runId) ?? (await asActivity(() => engine.lookUp(workflowId, runId)).catch(handBack));
    executions.set(runId, execution);
    if (executions.size > mostRemembered) executions.delete(executions.keys().next().value ?? '');
    if (!execution.isOurs) {
      if (!warned) notify(`This worker has refused the workflow ${workflowId}. ${engine.sharedQueueAdvice}`);
      warned = true;
      handBack(engine.sharedQueueAdvice);
    }
    return activity(...args);
  };
  return Object.fromEntries(
    Object.entries(activities).map(([name, activity]) => [name, (...args: never[]) => guard(activity, args)]),
  );
}

/** Nothing has happened, so the workflow offers the work again, which the right worker may then get. */
function handBack(why: unknown): never {
  throw ApplicationFailure.create({ message: messageOf(why), type: handedBack, nextRetryDelay: '100ms' });
}
