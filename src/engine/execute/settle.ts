import { Attempt, type EngineContext } from '../../actions/attempt.js';
import { actionOf } from '../../actions/index.js';
import { afterLookUp } from '../../domain/effect/transitions.js';
import { longestWaitInActivityMs, mustPause } from '../../domain/run/pace.js';
import { hasUnanswered, withEffectSummary } from '../../domain/run/run.js';
import { pauseOrEnd, runnableFrom } from '../../domain/run/transitions.js';
import { propose } from '../correct/propose.js';
import { waitForTarget } from './dispatch.js';

/** Closes the run's open writes, then pauses, blocks or ends it. */
export async function settleRun(context: EngineContext, runId: string): Promise<void> {
  const attempt = await Attempt.begin(context, runId, ['running', 'pausing']);
  const definition = await attempt.reader.definition();
  if (attempt.run.counts.started > 0) await waitForTarget(attempt);
  await actionOf(definition.job).settle(attempt, definition);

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

/** Looks once for the receipt of each unknown item. A miss proves nothing, so it changes no item's state. */
export async function lookUpReceipts(context: EngineContext, waitsMs: readonly number[], runId: string): Promise<void> {
  const attempt = await Attempt.begin(context, runId, ['running']);
  const wait = attempt.run.notBefore - context.ledger.clock();
  if (wait > longestWaitInActivityMs) return;
  await context.heartbeat(wait);
  const definition = await attempt.reader.definition();
  const found = (await actionOf(definition.job).lookUpReceipts?.(attempt, definition)) ?? null;
  const receipts = found !== null;
  await attempt.change((tx) => {
    tx.run = afterLookUp(withEffectSummary(tx.run, { receipts }), found ?? 0, receipts ? waitsMs : [], tx.now);
  });
}
