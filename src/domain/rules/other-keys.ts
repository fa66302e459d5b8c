// Someone has edited another key of a JSON value since we wrote to it. Their edit is taken into what the row would hold
// without this run, and into what we left there. The compare-and-set then goes on as ever, and so keeps it.
import { meansTheSame, mergeValues } from '../json-path/merge.js';
import type { Target } from '../run/definition.js';
import { originalValues } from '../run/images.js';
import type { Item } from '../run/item.js';
import { differingFields, type Row, setField, storedIn } from '../value.js';

export function sparingOtherKeys(item: Item, row: Row | null, { pathFields }: Target): Item {
  // A late write would be the whole value, with no room for their edit.
  if (!pathFields || !row || !item.stored || item.strays) return item;
  const [stored, spared] = [{ ...item.stored }, { ...item.spared }];
  const edited = differingFields(row, stored).filter((field) => pathFields.includes(field));
  const original = originalValues(item, edited);
  for (const field of edited) {
    const [ours, before, now] = [storedIn(stored, field), storedIn(original, field), storedIn(row, field)];
    const withoutOurs = mergeValues(ours, before, now);
    if (withoutOurs === undefined) return item;
    // Setting our key back is an edit too, which only an undo agrees with.
    if (item.goal && !meansTheSame(mergeValues(before, ours, withoutOurs) ?? null, now)) return item;
    setField(spared, field, withoutOurs);
    setField(stored, field, now);
  }
  return edited.length > 0 ? { ...item, stored, spared } : item;
}
