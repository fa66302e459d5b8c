import { abandoned, answered, type Circumstances, effectOf } from '../../domain/effect/attempts.js';
import type { Effect, Replay } from '../../domain/effect/effect.js';
import { callOf } from '../../domain/effect/reversal.js';
import { afterAbandoning } from '../../domain/effect/transitions.js';
import { limits } from '../../domain/limits.js';
import { asDuplicate, isDuplicateOfUnknown, keyOf, originalAmong } from '../../domain/rules/duplicate-guard.js';
import { type Item, type Move, move } from '../../domain/run/item.js';
import { onlyReads } from '../../domain/run/run.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { RunTransaction } from '../../ledger/transaction.js';
import type { Attempt } from '../attempt.js';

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
 * Records the calls that earlier attempts left open as unanswered. A run that goes on gives its `current` replay class.
 * One that is stopping goes by what each call was promised, so that it can stop with the connection broken.
 */
export async function abandonOpenAttempts(attempt: Attempt, effect: Effect | null, current?: Replay): Promise<void> {
  await attempt.change(async (tx) => {
    const steps: Move[] = [];
    for (const item of await tx.items.page({ state: 'started', limit: limits.itemsAtOnce })) {
      const replay = current ?? effectOf(item).began?.replay ?? { class: 'unsafe' };
      const known = effect ? circumstancesOf(attempt, effect, item, tx.now) : { onlyReads: onlyReads(tx.run) };
      const step = answered(item, abandoned, { ...known, replay, now: tx.now });
      await tx.move(step);
      steps.push(step);
    }
    tx.run = afterAbandoning(tx.run, steps);
  });
}

/** Tells other runs that an effect which they left out while it was in doubt has happened. */
export async function confirmDuplicatesElsewhere(ledger: Ledger, runId: string): Promise<void> {
  for await (const { runId: other, item } of ledger.read(runId).effects.duplicatesElsewhere()) {
    if (!isDuplicateOfUnknown(item)) continue;
    // A selection rewrites its items without looking at their versions.
    await ledger.change(other, (tx) => (tx.run.selecting ? undefined : clearIfHappened(tx, item)));
  }
}

/** Catches up on what other runs settled while this one was still marking its duplicates. */
export async function confirmOwnDuplicates(attempt: Attempt): Promise<void> {
  if (!attempt.run.effects?.doubts) return;
  for await (const items of attempt.reader.items.pages(attempt.pageSize, 'duplicate')) {
    for (const item of items.filter(isDuplicateOfUnknown)) await attempt.change((tx) => clearIfHappened(tx, item));
  }
}

async function clearIfHappened(tx: RunTransaction, item: Item): Promise<void> {
  const { identity, duplicateOf } = effectOf(item);
  const original = originalAmong(await tx.effects.claimsOn([identity]));
  if (!duplicateOf || !original || original.inDoubt) return;
  await tx.move(move(item, asDuplicate(tx.id, item, { ...duplicateOf, ...original })));
}
