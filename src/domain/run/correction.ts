import { z } from 'zod';

export const scalarSchema = z.union([z.null(), z.string(), z.number(), z.boolean()]);

/** One change of mind. Its parts apply in the order in which they stand here. */
export const correctionSchema = z.strictObject({
  /** Replaces the filter, and with it every earlier correction of the filter. */
  where: z.string().optional(),
  include: z.string().optional(),
  /** Keeps only the items for which the condition is true. */
  only: z.string().optional(),
  exclude: z.string().optional(),
  excludeAll: z.literal(true).optional(),
  set: z.record(z.string(), scalarSchema).optional(),
  /** Asked for as an undo: accepting it does not start the items that are still pending. */
  undo: z.literal(true).optional(),
});

export type Correction = z.infer<typeof correctionSchema>;

/** Its conditions, each as the message that asks for it. */
export function commandsOf({ where, include, only, exclude, undo }: Correction): string[] {
  return Object.entries({ where, include, only, [undo ? 'undo' : 'exclude']: exclude }).flatMap(([verb, condition]) =>
    condition === undefined ? [] : `${verb} ${condition}`,
  );
}
