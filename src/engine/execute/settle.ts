import { mustPause } from '../../domain/run/pace.js';
import { hasUnanswered } from '../../domain/run/run.js';
import { pauseOrEnd, runnableFrom } from '../../domain/run/transitions.js';
import { Attempt, type EngineContext } from '../attempt.js';
import { propose } from '../correct/propose.js';
import { confirmDuplicatesElsewhere, confirmOwnDuplicates } from './doubts.js';
import { abandonOpenAttempts } from './open-attempts.js';
import { lookForLateWrites, settleOpenWrites, waitForTarget } from './open-writes.js';

/** Closes the run's open writes, then pauses, blocks or ends it. */
export async function settleRun(context: EngineContext, runId: string): Promise<void> {
  const attempt = await Attempt.begin(context, runId, ['running', 'pausing']);
  const { counts, effects } = attempt.run;
  if (counts.started > 0) await waitForTarget(attempt);
  if (counts.started > 0) await (effects ? abandonOpenAttempts(attempt) : settleOpenWrites(context, runId));
  if (attempt.run.strays) await lookForLateWrites(context, runId);
  if (effects) await confirmDuplicatesElsewhere(context.ledger, runId);
  await confirmOwnDuplicates(attempt);

  // This holds the lock that storing a message needs, so a run cannot end past one.
  const hasMessages = await attempt.change(async (tx) => {
    const { run } = tx;
    if (run.revising || run.counts.started > 0) return false;
    if (hasUnanswered(run) && !run.stopAs) return true;
    const mayGoOn = !run.stopAs && !mustPause(run) && (await tx.items.due(runnableFrom(run), 1)).length > 0;
    if (!mayGoOn) tx.run = pauseOrEnd(run);
    return false;
  });
  if (hasMessages) await propose(attempt);
}
