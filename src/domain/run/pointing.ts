// A person points at what a page shows. The values are then taken from the ledger, so no display can round or cut them.
import { z } from 'zod';
import type { Column } from '../column.js';
import { oneOfText } from '../condition/text.js';
import { fieldOf, pick, type Row, type Value } from '../value.js';
import { flatten, originalRow } from './frozen.js';
import type { Item } from './item.js';

export const mostPointedItems = 1000;

/** A field of the selected record, of the target's row before the run, or of what the item is to write or send. */
const partSchema = z.enum(['record', 'before', 'after']);
export type Part = z.infer<typeof partSchema>;

export const pointingSchema = z.strictObject({
  action: z.enum(['exclude', 'only', 'undo']),
  at: z.union([
    z.strictObject({ keys: z.array(z.string()).min(1).max(mostPointedItems) }),
    // All items that have the value which this item has there.
    z.strictObject({ field: z.string(), key: z.string(), part: partSchema.optional() }),
    // All items that the breakdown counts under this value.
    z.strictObject({ field: z.string(), value: z.string() }),
  ]),
});

export type Pointing = z.infer<typeof pointingSchema>;

export function valueAt({ frozen, goal }: Item, part: Part, field: string): Value {
  return fieldOf({ record: flatten(frozen), before: originalRow(frozen), after: goal ?? {} }[part], field);
}

/** A condition for the rows that equal one of these in the given columns. */
export function rowsText(columns: readonly Column[], rows: readonly Row[]): string {
  const [leading, last] = [columns.slice(0, -1).map(({ name }) => name), columns.length - 1];
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const start = JSON.stringify(pick(row, leading));
    groups.set(start, [...(groups.get(start) ?? []), row]);
  }
  const tests = [...groups.values()].map((group) =>
    columns.map((column, index) => {
      const values = (index === last ? group : group.slice(0, 1)).map((row) => fieldOf(row, column.name));
      return oneOfText(column, values);
    }),
  );
  return tests.map((parts) => (tests.length > 1 ? `(${parts.join(' and ')})` : parts.join(' and '))).join(' or ');
}
