import { recipientOf } from '../../domain/effect/actions.js';
import type { PlanLink } from '../../domain/run/definition.js';
import type { Item, ItemState } from '../../domain/run/item.js';
import type { Ledger } from '../../ledger/ledger.js';

type Reached = { runId: string; key: string };

/** All the requests of a job may go to one path, so there the item tells them apart. */
function reachOf({ goal, key }: Item): string {
  return goal?.to === undefined ? JSON.stringify([recipientOf(goal ?? {}), key]) : recipientOf(goal);
}

/**
 * Finds the item by which a plan has already reached a recipient, however the new text is worded: in a step that was
 * since taken back, or by an effect that may have happened. A rewind or a new step must not send past those.
 */
export async function reachedByPlan(ledger: Ledger, plan?: PlanLink): Promise<(item: Item) => Reached | undefined> {
  const reached = new Map<string, Reached>();
  for (const { runId, superseded } of plan?.earlier ?? []) {
    const states: ItemState[] = [
      'started',
      'unknown',
      'skipped',
      ...(superseded ? (['done', 'duplicate'] as const) : []),
    ];
    for (const state of states) {
      for await (const items of ledger.read(runId).items.pages(200, state)) {
        for (const item of items) if (!reached.has(reachOf(item))) reached.set(reachOf(item), { runId, key: item.key });
      }
    }
  }
  return (item) => reached.get(reachOf(item));
}
