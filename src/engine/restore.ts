import { pageSizeFor } from '../actions/attempt.js';
import { holdsClaim } from '../domain/rules/duplicate-guard.js';
import type { Item } from '../domain/run/item.js';
import type { RecordedOfPlan } from '../domain/run/restore.js';
import {
  blockForLostWork,
  effectRunsAmong,
  isBehind,
  markedUnknown,
  mayRepeatPlan,
  type Recorded,
  withLostPlanNoted,
  withLostWorkNoted,
} from '../domain/run/restore.js';
import { isReversible } from '../domain/run/run.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RunTransaction } from '../ledger/transaction.js';

const restoredPlans = 'restored plan';

/** If Temporal has seen the plan call the outside more often than the ledger has, every step that would do so is blocked. */
export async function blockIfPlanBehind(
  ledger: Ledger,
  planId: string,
  recorded: RecordedOfPlan | null,
): Promise<void> {
  if (!recorded?.effectRuns) return;
  const { children } = await ledger.plans.load(planId);
  if (recorded.effectRuns <= effectRunsAmong(children.values())) return;
  await ledger.notes.add(restoredPlans, planId, true);
  for (const runId of children.keys()) await blockIfBehind(ledger, runId, null);
}

/** Blocks a run of which Temporal has recorded more than the ledger. If it is cut short, the next call finishes it. */
export async function blockIfBehind(ledger: Ledger, runId: string, recorded: Recorded | null): Promise<void> {
  const reader = ledger.read(runId);
  let run = await reader.load();
  if (recorded && isBehind(run, recorded)) {
    run = await ledger.change(runId, (tx) => {
      if (isBehind(tx.run, recorded)) tx.run = withLostWorkNoted(tx.run, recorded);
      return tx.run;
    });
  }
  if (mayRepeatPlan(run) && (await ledger.notes.get(restoredPlans, run.plan ?? ''))) {
    run = await ledger.change(runId, (tx) => {
      if (mayRepeatPlan(tx.run)) tx.run = withLostPlanNoted(tx.run);
      return tx.run;
    });
  }
  // A selection writes to no target, and its items are needed first.
  if (!run.effects?.lost || run.selecting || run.state === 'failed') return;
  for await (const items of reader.items.pages(Math.min(200, pageSizeFor(run.largestItemBytes)))) {
    await ledger.change(runId, (tx) => markUnknown(tx, items));
  }
  await ledger.change(runId, (tx) => {
    tx.run = blockForLostWork(tx.run);
  });
}

async function markUnknown(tx: RunTransaction, page: readonly Item[]): Promise<void> {
  if (!tx.run.effects?.lost) return;
  for (const item of await tx.items.at(page.map(({ position }) => position))) {
    const step = markedUnknown(tx.run, item, tx.now);
    // One whose identity another run has claimed is left to the duplicate guard.
    if (step && (isReversible(tx.run) || holdsClaim(item) || (await tx.claim(item)))) await tx.move(step);
  }
}
