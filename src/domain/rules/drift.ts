// Drift: a row that someone else has changed is left alone. Before our first write it is compared with the frozen row,
// and skipped as `drifted`. Before an undo or a redo it is compared with what we wrote, and becomes a `conflict`.

import { pathChanges } from '../json-path/difference.js';
import { keepsPartOf } from '../json-path/merge.js';
import type { Target } from '../run/definition.js';
import { originalRow } from '../run/frozen.js';
import { goalWithSpared, isNew, lastImage, originalImage, shows, valuesToWrite } from '../run/images.js';
import type { Item, Move } from '../run/item.js';
import { move, settled } from '../run/item.js';
import { differingFields, isNoRow, pick, type Row, storedIn } from '../value.js';
import { showValue } from '../words.js';

/** What tells whether the row that a key finds is still the row that an item was made for. */
export interface RowIdentity extends Pick<Target, 'key' | 'rowKey'> {
  /** Row security applies, so a row that cannot be read may still be there. */
  hidesRows?: boolean;
}

export function whyMissing({ hidesRows }: RowIdentity): string {
  return hidesRows ? 'the row is hidden by row security, or gone' : 'the row was deleted';
}

/** The fields besides `written` that hold something else than when the row was frozen, such as those that a trigger sets. */
export function otherChanges(item: Item, row: Row, written: Row): Row | undefined {
  const original = originalRow(item.frozen);
  const changed = differingFields(row, pick(original, otherFields(original, row, written)));
  return changed.length > 0 ? pick(row, changed) : undefined;
}

/** A row that has nothing but its key in common with the one that we wrote is taken for a new row. */
export function isAnotherRow(item: Item, row: Row, { key, rowKey }: RowIdentity): boolean {
  // An earlier release kept no `otherChanges`, so what its own write's triggers did would look like a new row.
  if (!item.written) return false;
  const original = originalRow(item.frozen);
  const others = otherFields(original, row, item.stored ?? {}).filter(
    (field) => !key.includes(field) && !rowKey.includes(field),
  );
  const allDifferFrom = (known: Row): boolean => differingFields(row, pick(known, others)).length === others.length;
  // What a trigger changed at our write, it changes at every write, so that alone is no sign.
  const hasSign = others.some((field) => !Object.hasOwn(item.otherChanges ?? {}, field));
  return (
    others.length >= 2 && hasSign && allDifferFrom(original) && allDifferFrom({ ...original, ...item.otherChanges })
  );
}

function otherFields(original: Row, row: Row, written: Row): string[] {
  return Object.keys(original).filter((field) => Object.hasOwn(row, field) && !Object.hasOwn(written, field));
}

/** What an item's write rests on, besides the fields that it writes. */
export interface DriftCheck extends RowIdentity, Pick<Target, 'onConflict'> {
  /** The target's fields that the templates and lookups read. */
  watched: readonly string[];
  leftFilter(item: Item, row: Row): boolean;
}

/** Given the locked row: the move that settles the item without a write, or null if it may be written. */
export function judge(item: Item, row: Row | null, driftCheck: DriftCheck): Move | null {
  if (!item.stored) {
    if (row && isNew(item)) return keyWasTaken(item, driftCheck);
    const drift = driftOf(item, row, driftCheck);
    return drift ? drifted(item, drift) : null;
  }
  const conflict = conflictOf(item, row, driftCheck);
  if (conflict) {
    return move(
      item,
      settled(item, 'conflict', { reason: conflict, overwritten: isGone(item, item.stored, row, driftCheck) }),
    );
  }
  // A delete that was in conflict is wanted again, and its key has no row any more.
  if (!row && isNoRow(item.goal)) return move(item, settled(item, 'done', { applied: item.goal, stored: item.goal }));
  if (!isRestored(item, row)) return null;
  const detail = row ? 'it already held its previous values' : 'someone else has deleted it';
  return move(item, settled(item, 'undone', { applied: null, stored: valuesToWrite(item), detail }));
}

export function drifted(item: Item, detail: string): Move {
  return move(item, settled(item, 'skipped', { reason: 'drifted', detail }));
}

/** Nobody has seen the new row in a preview, so it is not updated either. */
function keyWasTaken(item: Item, { onConflict }: DriftCheck): Move {
  const cause = 'a row with its key has been added since the preview';
  if (onConflict === 'update') return drifted(item, cause);
  return move(item, onConflict === 'skip' ? settled(item, 'unchanged') : settled(item, 'failed', { reason: cause }));
}

/** Whether the row has none of the changes that storing these values made. That it is another row is only a guess. */
export function isGone(item: Item, stored: Row, row: Row | null, identity: RowIdentity): true | undefined {
  // A delete stands until the row is back as it was, and an insert as long as its key has a row.
  if (isNoRow(stored)) return (shows(row, originalImage(item, stored)) && !item.related) || undefined;
  if (!row) return !identity.hidesRows || undefined;
  if (isNew(item)) return undefined;
  const original = originalImage(item, stored);
  const ours = differingFields(original, stored);
  const stands = (field: string): boolean =>
    keepsPartOf(storedIn(original, field), storedIn(stored, field), storedIn(row, field));
  if (ours.some(stands)) return undefined;
  const changes = ours.length > 0 ? pick(stored, ours) : stored;
  return differingFields(row, changes).length === Object.keys(changes).length || undefined;
}

function isRestored(item: Item, row: Row | null): boolean {
  return !item.goal && shows(row, valuesToWrite(item));
}

function driftOf(item: Item, row: Row | null, driftCheck: DriftCheck): string | null {
  if (!row && !isNew(item)) return whyMissing(driftCheck);
  const expected = { ...originalImage(item, item.goal ?? {}), ...pick(originalRow(item.frozen), driftCheck.watched) };
  return (
    (row && differences(row, expected)) ??
    (driftCheck.leftFilter(item, row ?? {}) ? 'the row no longer matches the filter' : null)
  );
}

/** How the row differs from what we left in it, or found in it for fields that we have not written yet. */
export function conflictOf(item: Item, row: Row | null, identity: RowIdentity): string | null {
  const expected = lastImage(item, item.goal ?? {});
  if (isNoRow(expected)) {
    if (!row) return null;
    if (!isRestored(item, row)) return 'another row has its key now';
    return item.related
      ? 'someone else has put the row back, so the rows that went with it are left as they are'
      : null;
  }
  if (!row) return isRestored(item, row) && !identity.hidesRows ? null : whyMissing(identity);
  if (isAnotherRow(item, row, identity)) return 'all its other fields differ, so it seems that another row has its key';
  if (item.goal && !goalWithSpared(item)) {
    return differences(item.spared ?? {}, pick(originalRow(item.frozen), Object.keys(item.spared ?? {})));
  }
  return isRestored(item, row) ? null : differences(row, expected);
}

export function differences(row: Row, expected: Row): string | null {
  const changed = differingFields(row, expected).flatMap((field) => {
    const [from, to] = [storedIn(expected, field), storedIn(row, field)];
    const paths = pathChanges(field, from, to);
    const changes = paths.length > 0 ? paths : [{ path: field, before: showValue(from), after: showValue(to) }];
    return changes.map(({ path, before, after }) => `${path} was changed from ${before} to ${after}`);
  });
  return changed.length > 0 ? changed.join('; ') : null;
}
