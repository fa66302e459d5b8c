// Whether the row that a key finds is still the row that an item was made for.
import { differingFields, pick, type Row } from '../value.js';
import type { Target } from './definition.js';
import { originalRow } from './frozen.js';
import type { Item } from './item.js';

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
  const original = originalRow(item.frozen);
  const others = otherFields(original, row, item.stored ?? {}).filter(
    (field) => !key.includes(field) && !rowKey.includes(field),
  );
  const allDifferFrom = (known: Row): boolean => differingFields(row, pick(known, others)).length === others.length;
  return others.length >= 2 && allDifferFrom(original) && allDifferFrom({ ...original, ...item.otherChanges });
}

function otherFields(original: Row, row: Row, written: Row): string[] {
  return Object.keys(original).filter((field) => Object.hasOwn(row, field) && !Object.hasOwn(written, field));
}
