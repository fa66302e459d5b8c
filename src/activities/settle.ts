import { hasUnanswered } from '../domain/run/run.js';
import { mustPause } from '../domain/run/step.js';
import { cameToRest, runnableFrom } from '../domain/run/transitions.js';
import { Attempt, type Surroundings } from '../selection/attempt.js';
import { propose } from '../selection/propose.js';
import { clearDoubts, clearOwnDoubts } from './doubts.js';
import { abandonOpenAttempts } from './open-attempts.js';
import { settleOpenWrites, waitForTarget } from './open-writes.js';
import { lookForStrayWrites } from './stray-writes.js';

/** Closes the run's open writes, then pauses, blocks or ends it. */
export async function settleRun(around: Surroundings, runId: string): Promise<void> {
  const attempt = await Attempt.begin(around, runId, ['running', 'pausing']);
  const { counts, effects } = attempt.run;
  if (counts.started > 0) await waitForTarget(attempt);
  if (counts.started > 0) await (effects ? abandonOpenAttempts(attempt) : settleOpenWrites(around, runId));
  if (attempt.run.strays) await lookForStrayWrites(around, runId);
  if (effects) await clearDoubts(around.ledger, runId);
  await clearOwnDoubts(attempt);

  // This holds the lock that storing a message needs, so a run cannot end past one.
  const hasMessages = await attempt.change(async (tx) => {
    const { run } = tx;
    if (run.revising || run.counts.started > 0) return false;
    if (hasUnanswered(run) && !run.stopAs) return true;
    const mayGoOn = !run.stopAs && !mustPause(run) && (await tx.items.due(runnableFrom(run), 1)).length > 0;
    if (!mayGoOn) tx.run = cameToRest(run);
    return false;
  });
  if (hasMessages) await propose(attempt);
}
