// A trigger may set a column whatever is written to it, as with `updated_at`. An undo then restores only the others.
import { readTime } from '../condition/time.js';
import { meansTheSame } from '../json-path/merge.js';
import { absent, differingFields, pick, type Row, sameValue, storedIn, toScalar, type Value } from '../value.js';
import { showValue } from '../words.js';
import { originalImage, originalValues } from './images.js';
import type { Item } from './item.js';

/** The fields that do not hold their previous values after an undo has stored these. */
export function keptFields(item: Item, stored: Row): string[] {
  const original = originalImage(item, stored);
  // Merged JSON is our own text, which a database may print in another way.
  const isMerged = (field: string): boolean =>
    Object.hasOwn(item.spared ?? {}, field) && meansTheSame(storedIn(stored, field), storedIn(original, field));
  return differingFields(stored, original).filter((field) => !isMerged(field));
}

/** The kept fields that count against the undo: those that still hold this run's change, or all if no other was restored. */
export function notUndone(item: Item, stored: Row): string[] {
  const kept = keptFields(item, stored);
  return kept.length === Object.keys(stored).length
    ? kept
    : kept.filter((field) => isOurs(item, field, storedIn(stored, field)));
}

export function describeKept(stored: Row, fields: readonly string[]): string {
  return `the database kept ${fields.map((field) => `${field} at ${showValue(storedIn(stored, field))}`).join(', ')}`;
}

/** What stands of our write when an undo has left these fields. */
export function appliedIn({ applied }: Item, fields: readonly string[]): Row {
  return pick(
    applied ?? {},
    Object.keys(applied ?? {}).filter((field) => fields.includes(field)),
  );
}

function isOurs(item: Item, field: string, value: Value): boolean {
  // A record has the field only because we added it.
  if (sameValue(storedIn(originalValues(item, [field]), field), absent)) return true;
  if (!sameValue(value, storedIn(item.stored ?? {}, field))) return false;
  const applied = item.applied ?? {};
  // No goal is known after a write in doubt.
  if (!Object.hasOwn(applied, field)) return Object.keys(applied).length === 0;
  return meaningOf(value) === meaningOf(storedIn(applied, field));
}

/** The same for a value as it was given and as its column prints it. */
function meaningOf(value: Value): string {
  const text = String(toScalar(value));
  return readTime(text, 'timestamptz') ?? text;
}
