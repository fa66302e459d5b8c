// MySQL sets a column with `on update current_timestamp` at each update that does not name it, so also at an undo.
import type { Column } from '../column.js';
import { differingFields, isNoRow, pick, type Row, sameValue, storedIn } from '../value.js';
import { originalRow } from './frozen.js';
import { isNew } from './images.js';
import type { Item } from './item.js';

/** What the row holds in such columns. */
export function stampsIn(row: Row, columns: readonly Column[]): Row {
  const names = columns.filter(({ name, stampsUpdates }) => stampsUpdates && Object.hasOwn(row, name));
  return pick(
    row,
    names.map(({ name }) => name),
  );
}

/** An undo also sets the stamps back if that gives the original row. After anyone else's edit, it is an update like any other. */
export function withStamps(item: Item, row: Row | null, values: Row, columns: readonly Column[]): Row {
  if (item.goal || !row || isNew(item) || isNoRow(values)) return values;
  const original = originalRow(item.frozen);
  const stamps = stampsIn(original, columns);
  if (Object.keys(stamps).length === 0) return values;
  const isOurs = (field: string): boolean =>
    Object.hasOwn(stamps, field)
      ? sameValue(storedIn(row, field), storedIn(item.otherChanges ?? {}, field))
      : columns.some(({ name, generated }) => generated && name === field);
  return differingFields({ ...row, ...values }, original).every(isOurs) ? { ...stamps, ...values } : values;
}
