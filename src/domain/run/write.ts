import { differingFields, holds, pick, type Row, sameRow, storedIn } from '../value.js';
import { showValue } from '../words.js';
import { originalRow } from './frozen.js';
import { type Item, type ItemFacts, type Move, move, originalValues, settled } from './item.js';
import { appliedIn, describeKept, keptFields, notUndone } from './kept-fields.js';
import { isAnotherRow, otherChanges, type RowIdentity, whyMissing } from './row-identity.js';

/** What an item's write rests on, besides the fields that it writes. */
export interface DriftCheck extends RowIdentity {
  /** The target's fields that the templates and lookups read. */
  watched: readonly string[];
  leftFilter(item: Item, row: Row): boolean;
}

/** Given the locked row: the values to write, or the move that settles the item without a write. */
export function judge(item: Item, row: Row | null, driftCheck: DriftCheck): { values: Row } | Move {
  const values = valuesToWrite(item);
  if (!item.stored) {
    const drift = driftOf(item, row, driftCheck);
    return drift ? move(item, settled(item, 'skipped', { reason: 'drifted', detail: drift })) : { values };
  }
  const conflict = conflictOf(item, row, driftCheck);
  if (conflict) {
    return move(
      item,
      settled(item, 'conflict', { reason: conflict, overwritten: isGone(item, item.stored, row, driftCheck) }),
    );
  }
  if (!isRestored(item, row)) return { values };
  const detail = 'it already held its previous values';
  return move(item, settled(item, 'undone', { applied: null, stored: values, detail }));
}

/** Whether the row has none of the changes that storing these values made. */
function isGone(item: Item, stored: Row, row: Row | null, identity: RowIdentity): true | undefined {
  if (!row) return !identity.hidesRows || undefined;
  if (isAnotherRow(item, row, identity)) return true;
  const ours = differingFields(originalValues(item, Object.keys(stored)), stored);
  const changes = ours.length > 0 ? pick(stored, ours) : stored;
  return differingFields(row, changes).length === Object.keys(changes).length || undefined;
}

function isRestored(item: Item, row: Row | null): boolean {
  return row !== null && !item.goal && holds(row, valuesToWrite(item));
}

export function valuesToWrite(item: Item): Row {
  return item.goal ?? originalValues(item, Object.keys(item.stored ?? {}));
}

function driftOf(item: Item, row: Row | null, driftCheck: DriftCheck): string | null {
  if (!row) return whyMissing(driftCheck);
  const expected = pick(originalRow(item.frozen), [...Object.keys(item.goal ?? {}), ...driftCheck.watched]);
  return (
    differences(row, expected) ?? (driftCheck.leftFilter(item, row) ? 'the row no longer matches the filter' : null)
  );
}

/** How the row differs from what we left in it, or found in it for fields that we have not written yet. */
export function conflictOf(item: Item, row: Row | null, identity: RowIdentity): string | null {
  if (!row) return whyMissing(identity);
  if (isAnotherRow(item, row, identity)) return 'all its other fields differ, so it seems that another row has its key';
  if (isRestored(item, row)) return null;
  return differences(row, { ...originalValues(item, Object.keys(item.goal ?? {})), ...item.stored });
}

function differences(row: Row, expected: Row): string | null {
  const changed = differingFields(row, expected).map(
    (field) =>
      `${field} was changed from ${showValue(storedIn(expected, field))} to ${showValue(storedIn(row, field))}`,
  );
  return changed.length > 0 ? changed.join('; ') : null;
}

/** Given what the uncommitted write stored: the intent to journal, or a move that needs the write rolled back. */
export function afterWrite(item: Item, row: Row, readBack: Row): Move {
  const values = valuesToWrite(item);
  const before = pick(row, Object.keys(values));
  const after = pick(readBack, Object.keys(values));
  const restoresNothing = (): boolean => keptFields(item, after).length >= keptFields(item, before).length;
  if (!item.goal && notUndone(item, after).length > 0 && restoresNothing()) {
    return failed(item, `the database would not keep the previous value: ${differences(after, values)}`);
  }
  if (sameRow(before, after)) {
    // Without a difference a successor could not tell whether the write committed, and there is no need for one.
    if (!item.goal) return undone(item, { stored: after });
    if (item.applied) return move(item, settled(item, 'done', { applied: item.goal, stored: after }));
    return move(item, settled(item, 'unchanged'));
  }
  const intent = { from: item.state, before, after, otherChanges: otherChanges(item, { ...row, ...readBack }, after) };
  return {
    from: item,
    to: { ...item, state: 'started', overwritten: undefined, intent },
    entry: { event: 'intent', before, after },
  };
}

export function failed(item: Item, cause: string): Move {
  const reason = item.wanted ? cause : `not undone: ${cause}`;
  return move(item, settled(item, 'failed', { reason, overwritten: undefined }));
}

export function intentOf(item: Item): NonNullable<Item['intent']> {
  if (!item.intent) throw new Error(`Item ${item.key} has no open write.`);
  return item.intent;
}

export function committed(item: Item): Move {
  const { after: stored, written, otherChanges } = intentOf(item);
  const facts = { stored, written, otherChanges };
  return item.goal ? move(item, settled(item, 'done', { ...facts, applied: item.goal })) : undone(item, facts);
}

function undone(item: Item, facts: Partial<ItemFacts> & { stored: Row }): Move {
  const { stored } = facts;
  const left = notUndone(item, stored);
  if (left.length > 0) {
    const reason = `not undone: ${describeKept(stored, left)}`;
    return move(item, settled(item, 'failed', { ...facts, applied: appliedIn(item, left), reason }));
  }
  const kept = keptFields(item, stored);
  const detail = kept.length > 0 ? describeKept(stored, kept) : undefined;
  return move(item, settled(item, 'undone', { ...facts, applied: null, detail }));
}

export function notWritten(item: Item): Move {
  return move(item, { ...item, state: intentOf(item).from, intent: undefined }, { event: 'not_written' });
}

/** Settles a write whose writer never reported, by what the row holds under its lock. */
export function inferred(item: Item, row: Row | null, identity: RowIdentity): Move {
  const { before, after } = intentOf(item);
  const outcome = (): Move => {
    if (row && holds(row, after)) return committed(item);
    if (row && holds(row, before)) return notWritten(item);
    const change = row ? differences(row, before) : whyMissing(identity);
    const reason = `${change} while our write was in doubt`;
    // Part of the write may stand, so it counts as applied, with no goal known to be met: a correction must look again.
    const stored = item.goal ? after : item.stored;
    const overwritten =
      isGone(item, stored ?? {}, row, identity) && (item.applied ? isGone(item, before, row, identity) : true);
    return move(item, settled(item, 'conflict', { reason, applied: {}, stored, overwritten }));
  };
  const { to, entry } = outcome();
  return { from: item, to, entry: { ...entry, inferred: true } };
}
