import type { Answer, RowChange } from '../../domain/connector.js';
import { conflictOf } from '../../domain/rules/drift.js';
import type { Definition, Target } from '../../domain/run/definition.js';
import { addressOf, targetOf } from '../../domain/run/definition.js';
import { originalRow } from '../../domain/run/frozen.js';
import { type Item, move, settled } from '../../domain/run/item.js';
import { absent, holds, pick, type Row, readsAlike, sameValue, storedIn } from '../../domain/value.js';
import type { ItemChange } from '../../ledger/rows.js';
import type { PreviewCheck } from '../action.js';
import type { Attempt, Resources } from '../attempt.js';
import { reread } from '../links.js';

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
 * Fails the items whose values the target cannot store, and counts those that hold theirs already.
 * A failed item keeps its goal, so that `retry` writes it once the cause, such as a missing parent, is repaired.
 */
export function previewWrites(attempt: Attempt, target: Target): PreviewCheck {
  const lacking = new Set<string>();
  let alreadySet = 0;
  return {
    async see(page) {
      const pending = page.filter(({ state }) => state === 'pending');
      const changes = pending.map(({ frozen, goal }) => ({ row: originalRow(frozen), values: goal ?? {} }));
      const answers = await predict(attempt.context, target, changes);
      const refused = new Map<Item, Item>();
      for (const [index, item] of pending.entries()) {
        const answer = answers[index];
        if (answer?.ok === false) refused.set(item, settled(item, 'failed', { reason: answer.refusal.cause }));
        else if (answer && holds(originalRow(item.frozen), answer.value)) alreadySet += 1;
      }
      if (refused.size > 0) await attempt.change((tx) => tx.moveAll([...refused].map(([from, to]) => move(from, to))));
      if (target.table.rest) for (const field of page.flatMap(lackedBy)) lacking.add(field);
      return page.map((item) => refused.get(item) ?? item);
    },
    result: async () => ({
      alreadySet,
      toChange: attempt.run.counts.pending - alreadySet,
      warnings: target.table.rest ? await cautionsOf(attempt, target, [...lacking]) : [],
    }),
  };
}

/** The fields that an item would add to its record. */
function lackedBy({ frozen, goal }: Item): string[] {
  return Object.keys(goal ?? {}).filter((field) => sameValue(storedIn(originalRow(frozen), field), absent));
}

async function cautionsOf({ context, reader }: Attempt, target: Target, lacking: string[]): Promise<string[]> {
  const [sample] = await reader.items.page({ state: 'pending', limit: 1 });
  if (!sample) return [];
  const table = await context.connections.table(target.table);
  return (await table.cautions?.(addressOf(target, sample.frozen), lacking)) ?? [];
}

export async function previewChanges(
  { context }: Attempt,
  definition: Definition,
  changes: ItemChange[],
  fields: string[],
): Promise<void> {
  await markFailures(context, targetOf(definition), changes);
  await markConflicts(context, targetOf(definition), changes, fields);
}

/** A change to values that the target cannot store becomes a `fail`. */
async function markFailures(resources: Resources, target: Target, changes: ItemChange[]): Promise<void> {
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

async function markConflicts(
  { connections }: Resources,
  target: Target,
  changes: ItemChange[],
  fields: string[],
): Promise<void> {
  const written = changes.filter(
    ({ item, change }) => item.applied && (change.kind === 'undo' || change.kind === 'redo'),
  );
  if (written.length === 0) return;
  const table = await connections.table(target.table);
  const originals = written.map(({ item }) => originalRow(item.frozen));
  // Only the columns that are compared must still exist.
  const compared = [...target.key, ...fields, ...written.flatMap(({ item }) => Object.keys(item.stored ?? {}))];
  const columns = target.table.columns.filter(({ name }) => compared.includes(name));
  const rows = await reread({ ...target, table: { ...target.table, columns } }, table, originals);
  const identity = { ...target, hidesRows: table.hidesRows };
  for (const [index, { item, change }] of written.entries()) {
    const goal = change.rendering && 'goal' in change.rendering ? change.rendering.goal : null;
    change.conflict = conflictOf({ ...item, goal }, rows[index] ?? null, identity) ?? undefined;
  }
}
