import type { EffectTarget } from '../../domain/run/definition.js';
import { isReversible, withEffectSummary } from '../../domain/run/run.js';
import { policyOf } from '../../domain/run/step.js';
import { enter, fail, previewed } from '../../domain/run/transitions.js';
import { Attempt, type EngineContext } from '../attempt.js';
import { rateLimitMsOf } from './allowance.js';
import { markDuplicates } from './duplicates.js';
import { freeze } from './freeze.js';
import { openEffect } from './outlet.js';
import { summarise } from './summarise.js';
import { Unselectable } from './unselectable.js';

/** Takes a run from `selecting` to its preview. It writes to no target. */
export async function select(context: EngineContext, runId: string): Promise<void> {
  const attempt = await Attempt.begin(context, runId, ['selecting']);
  const definition = await attempt.reader.definition();
  const { outlet } = definition;
  if (outlet) await checkEffectTarget(attempt, outlet);
  try {
    if (!attempt.run.selecting?.frozen) await freeze(attempt, definition);
    if (outlet && !isReversible(attempt.run)) await markDuplicates(attempt, outlet, definition.plan);
    const { preview, content } = await summarise(attempt, definition);
    const rateLimitMs = rateLimitMsOf(context, definition);
    await attempt.change(async (tx) => {
      await tx.setPreview(preview);
      if (rateLimitMs || tx.run.rateLimitMs) tx.run = { ...tx.run, rateLimitMs };
      tx.run = previewed(tx.run, content, policyOf(tx.run));
      // It is about to be blocked, so nobody is asked to approve it.
      if (tx.run.effects?.lost) tx.run = enter(tx.run, 'pausing');
    });
  } catch (error) {
    if (!(error instanceof Unselectable)) throw error;
    await attempt.change((tx) => {
      tx.run = fail(tx.run, error.message);
    });
  }
}

/** A connection that does not work blocks the run here, before anyone approves a list that cannot go out. */
async function checkEffectTarget(attempt: Attempt, outlet: EffectTarget): Promise<void> {
  const effect = await openEffect(attempt.context, outlet);
  await effect.check();
  await attempt.change((tx) => {
    const { replay, lookUpReceipt, version } = effect;
    tx.run = withEffectSummary(tx.run, { replay: replay.class, receipts: lookUpReceipt !== undefined, version });
  });
}
