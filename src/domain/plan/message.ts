import { isReversible, type Run } from '../run/run.js';
import { activeSteps, type Plan } from './plan.js';
import { type Children, childOf, isOpen, runsToAbort } from './situation.js';

/**
 * The run that gets a message to the plan too: the one at work, else the last one that can still be corrected.
 * So a correction that comes while the next step shows its preview still gets its impact.
 */
export function addresseeOf(plan: Plan, children: Children): Run | null {
  // A preview that is being aborted would take the message with it, unread.
  const aborting = runsToAbort(plan, children);
  const open = plan.runs
    .flatMap(({ runId, reach }) => (reach !== 'none' && children.get(runId)) || [])
    .filter((run) => isOpen(run) && (run.approved || !(run.stopAs === 'aborted' || aborting.includes(run))));
  const atWork = open.findLast((run) => run.approved) ?? open.findLast(isReversible);
  if (atWork || plan.ending) return atWork ?? null;
  const finished = activeSteps(plan)
    .filter(({ state, reach }) => state === 'done' && reach === 'reversible')
    .flatMap((step) => childOf(step, children) ?? []);
  return finished.findLast((run) => run.approved) ?? open.at(-1) ?? null;
}

/** The runs that would go on writing unless they are told to pause. */
export function stillWriting(children: Children): Run[] {
  return [...children.values()].filter((run) => run.state === 'running' && run.approved && isReversible(run));
}
