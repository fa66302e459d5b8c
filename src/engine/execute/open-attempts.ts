import { abandoned, answered, type Circumstances, effectOf } from '../../domain/effect/attempts.js';
import type { Effect } from '../../domain/effect/effect.js';
import { callOf } from '../../domain/effect/reversal.js';
import { afterAbandoning } from '../../domain/effect/transitions.js';
import { limits } from '../../domain/limits.js';
import { keyOf } from '../../domain/rules/duplicate-guard.js';
import type { Item, Move } from '../../domain/run/item.js';
import { onlyReads } from '../../domain/run/run.js';
import type { Attempt } from '../attempt.js';
import { effectTargetOf, openEffect } from '../select/outlet.js';

export function circumstancesOf({ context, run }: Attempt, work: Effect, item: Item, now: number): Circumstances {
  const { effect, content } = callOf(work, item);
  return {
    replay: work.replay,
    now,
    onlyReads: onlyReads(run),
    howToCheck: (round) => effect.howToCheck(content, keyOf(context.ledger.id, run.id, item, round)),
  };
}

/**
 * Records the calls that earlier attempts left open as unanswered. A run that goes on gives its `current` effect.
 * One that is stopping goes by what each call was promised, so that it can stop with the connection broken.
 */
export async function abandonOpenAttempts(attempt: Attempt, current?: Effect): Promise<void> {
  const effect =
    current ?? (await openEffect(attempt.context, effectTargetOf(await attempt.reader.definition())).catch(() => null));
  await attempt.change(async (tx) => {
    const steps: Move[] = [];
    for (const item of await tx.items.page({ state: 'started', limit: limits.itemsAtOnce })) {
      const replay = current?.replay ?? effectOf(item).began?.replay ?? { class: 'unsafe' };
      const known = effect ? circumstancesOf(attempt, effect, item, tx.now) : { onlyReads: onlyReads(tx.run) };
      const step = answered(item, abandoned, { ...known, replay, now: tx.now });
      await tx.move(step);
      steps.push(step);
    }
    tx.run = afterAbandoning(tx.run, steps);
  });
}
