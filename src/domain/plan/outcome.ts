import type { Json } from '../json.js';
import { totalOf } from '../run/item.js';
import type { Run } from '../run/run.js';
import { statusOf, uncleanStates } from '../run/status.js';
import { number } from '../words.js';
import type { Entry } from './log.js';
import type { Step } from './plan.js';

/**
 * What the end of a step's run means for the step. `count` is how many items a later step would select from it, and
 * `result` what the run's only item kept, if anything.
 */
export function conclusionOf(step: Step, run: Run, count: number, result: Json, correctedBy?: string[]): Entry {
  if (run.state === 'failed') return { type: 'failed', step: step.number, problem: run.cause ?? 'its run failed' };
  const { counts, revision } = run;
  const { clean } = statusOf(run);
  const output: Json =
    step.reach === 'none'
      ? { run: run.id, count, result }
      : { run: run.id, count, total: totalOf(counts), counts, clean, result };
  const outcome = { step: step.number, output, doubt: doubtOf(run), revision, correctedBy };
  return { ...outcome, type: run.state === 'aborted' && step.state !== 'done' ? 'interrupted' : 'finished' };
}

function doubtOf(run: Run): string | null {
  const { counts, effects } = run;
  if (run.state === 'aborted' && !run.approved) return 'its run was aborted before any write';
  if (totalOf(counts) === 0) return 'it selected nothing';
  const label = (state: string): string =>
    effects && state === 'skipped' ? 'interrupted and left so; they may have happened' : state;
  const open = uncleanStates
    .filter((state) => counts[state] > 0)
    .map((state) => `${number(counts[state])} ${label(state)}`);
  if (run.owed.undo > 0) open.push(`${number(run.owed.undo)} still to undo`);
  if (run.owed.redo > 0) open.push(`${number(run.owed.redo)} still to redo`);
  if (effects?.doubts) open.push(`${number(effects.doubts)} left out for an effect that is unknown`);
  return open.length > 0 ? `not every item is done: ${open.join(', ')}` : null;
}
