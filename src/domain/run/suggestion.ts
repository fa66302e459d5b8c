import { z } from 'zod';

/** An exact correction that a message may have meant. It holds row values, so it stays out of workflow history. */
export const suggestionSchema = z.object({
  /** Sent as a message, it gives exactly this proposal. */
  text: z.string(),
  label: z.string(),
  /** How many items it speaks of: those that it leaves out, keeps, or gives the new value. */
  items: z.int(),
});

export type Suggestion = z.infer<typeof suggestionSchema>;
