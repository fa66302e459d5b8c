import { effectOf } from '../../domain/effect/attempts.js';
import { asDuplicate, isDuplicateOfUnknown, originalAmong } from '../../domain/rules/duplicate-guard.js';
import { type Item, move } from '../../domain/run/item.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { RunTransaction } from '../../ledger/transaction.js';
import type { Attempt } from '../attempt.js';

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
