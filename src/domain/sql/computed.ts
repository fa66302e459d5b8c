// A pasted statement becomes an ordinary action, whose templates stand for the values that the database worked out.
// They are no valid Liquid, so they cannot be mistaken for a correction's.
import type { Frozen } from '../run/frozen.js';
import { absent, sameValue, storedIn, type Value } from '../value.js';

/** An INSERT's own values are its item's `row`. What a SET gives is `computed`. */
type Part = 'row' | 'computed';

export function computedTemplate(part: Part, column: string): string {
  return `{{ sql ${part}: ${column} }}`;
}

/** Null for any other template. A column that is left to its default reads as `absent`. */
export function computedReader(template: string): ((frozen: Frozen) => Value) | null {
  const [, part, column] = /^\{\{ sql (row|computed): (.*) \}\}$/s.exec(template) ?? [];
  if (column === undefined) return null;
  return (frozen) => {
    const values = (part === 'row' ? frozen.row : frozen.computed) ?? {};
    return Object.hasOwn(values, column) ? storedIn(values, column) : absent;
  };
}

/** Such a value is already what its column would hold, however odd: `now` is that text, and 1.5 is no mistake. */
export function isFromDatabase({ row, computed }: Frozen, column: string, value: Value): boolean {
  if (sameValue(value, absent)) return true;
  return value !== null && [row, computed ?? {}].some((values) => sameValue(storedIn(values, column), value));
}
