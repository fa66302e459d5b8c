import type { Answer, RowChange } from '../../domain/connector.js';
import type { Definition, Target } from '../../domain/run/definition.js';
import { originalRow } from '../../domain/run/frozen.js';
import { type Item, move, settled } from '../../domain/run/item.js';
import { holds, pick, type Row, readsAlike } from '../../domain/value.js';
import type { ItemChange } from '../../ledger/rows.js';
import type { Attempt, Resources } from '../attempt.js';

/** A target that cannot say is expected to keep a value as it is given. */
async function predict({ connections }: Resources, target: Target, changes: RowChange[]): Promise<Answer<Row>[]> {
  if (changes.length === 0) return [];
  const table = await connections.table(target.table);
  if (table.predict) return table.predict(changes);
  return changes.map(({ row, values }) => ({
    ok: true,
    value: readsAlike(row, values) ? pick(row, Object.keys(values)) : values,
  }));
}

/**
 * For the preview: fails the items whose values the target cannot store, and counts those that hold theirs already.
 * A failed item keeps its goal, so that `retry` writes it once the cause, such as a missing parent, is repaired.
 */
export async function checkPage(
  attempt: Attempt,
  { target }: Definition,
  page: Item[],
): Promise<{ items: Item[]; holding: number }> {
  if (!target) return { items: page, holding: 0 };
  const pending = page.filter(({ state }) => state === 'pending');
  const changes = pending.map(({ frozen, goal }) => ({ row: originalRow(frozen), values: goal ?? {} }));
  const answers = await predict(attempt.context, target, changes);
  const refused = new Map<Item, Item>();
  let holding = 0;
  for (const [index, item] of pending.entries()) {
    const answer = answers[index];
    if (answer?.ok === false) refused.set(item, settled(item, 'failed', { reason: answer.refusal.cause }));
    else if (answer && holds(originalRow(item.frozen), answer.value)) holding += 1;
  }
  if (refused.size > 0) await attempt.change((tx) => tx.moveAll([...refused].map(([from, to]) => move(from, to))));
  return { items: page.map((item) => refused.get(item) ?? item), holding };
}

/** For a proposal: a change to values that the target cannot store becomes a `fail`. */
export async function checkChanges(resources: Resources, target: Target, changes: ItemChange[]): Promise<void> {
  const writes = changes.flatMap(({ item, change }) =>
    change.kind !== 'keep' && change.rendering && 'goal' in change.rendering
      ? { change, row: { ...originalRow(item.frozen), ...item.stored }, values: change.rendering.goal }
      : [],
  );
  const answers = await predict(resources, target, writes);
  for (const [index, { change }] of writes.entries()) {
    const answer = answers[index];
    if (answer?.ok === false) Object.assign(change, { kind: 'fail', rendering: { problem: answer.refusal.cause } });
  }
}
