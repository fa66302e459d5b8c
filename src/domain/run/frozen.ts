import { z } from 'zod';
import type { Row } from '../value.js';
import { rowSchema } from '../value-schema.js';

/** The rows of `select.with` by their name; null where none matched. */
const lookups = z.record(z.string(), rowSchema.nullable()).optional();

/** An item's values when it was selected. Conditions and templates read these, and they never change. */
export const frozenSchema = z.object({
  row: rowSchema,
  lookups,
  /** The members of a group. */
  items: z.array(z.object({ row: rowSchema, lookups })).optional(),
  /** The target's row, where it is another than `row`; null where none matched. */
  current: rowSchema.nullable().optional(),
  /** Set if `current` is null because this many rows matched. */
  matches: z.int().optional(),
  /** For an insert: the key that its row is to have, unless the database makes it. */
  newKey: rowSchema.optional(),
  /** For a delete that cascades: by table, how many rows it changed besides its own when it was previewed. */
  referrers: z.record(z.string(), z.int()).optional(),
  /** The new values that the database has worked out for a pasted statement. */
  computed: rowSchema.optional(),
  /** The number of the row in its file. */
  fileRow: z.int().optional(),
});

export type Frozen = z.infer<typeof frozenSchema>;

/** The row as conditions see it, with a lookup's fields under names such as `buyer.email`. */
export function flatten(frozen: Frozen): Row {
  if (!frozen.lookups) return frozen.row;
  const flat: Row = { ...frozen.row };
  for (const [name, row] of Object.entries(frozen.lookups)) {
    for (const [field, value] of Object.entries(row ?? {})) flat[`${name}.${field}`] = value;
  }
  return flat;
}

/** The target's row before the run touched it. */
export function originalRow(frozen: Frozen): Row {
  return frozen.current === undefined ? frozen.row : (frozen.current ?? {});
}
