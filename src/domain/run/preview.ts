import { z } from 'zod';

/** What a person sees of a selection before approving it, apart from its items. */
export const previewSchema = z.object({
  count: z.int(),
  /** The fields with few distinct values, where a wrong filter shows. */
  breakdown: z.array(z.object({ field: z.string(), values: z.array(z.object({ value: z.string(), count: z.int() })) })),
  sums: z.array(z.object({ field: z.string(), total: z.string(), after: z.string().nullable() })),
  /** Of the pending rows, those that hold their new values already, and the others. */
  alreadySet: z.int(),
  toChange: z.int().optional(),
  /** Of `toChange`, the new rows of an insert. */
  toInsert: z.int().optional(),
  /** The rows that refer to those of a delete: they are deleted too, have their reference set, or are in the way. */
  referrers: z
    .array(z.object({ table: z.string(), rows: z.int(), fate: z.enum(['delete', 'set', 'block']) }))
    .optional(),
  /** The triggers that the writes will fire. */
  triggers: z.array(z.object({ table: z.string(), name: z.string() })).optional(),
  warnings: z.array(z.string()),
});

export type Preview = z.infer<typeof previewSchema>;
