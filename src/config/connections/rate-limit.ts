import { z } from 'zod';

const advice = 'give a number of at least 0.00001, such as 10, or 0.5 for one in two seconds';

export const rateLimitSchema = z.strictObject(
  { perSecond: z.number(advice).min(0.00001, advice) },
  { error: (issue) => (issue.code === 'invalid_type' ? 'give it as { perSecond: 10 }' : undefined) },
);

export interface RateLimitSettings {
  /** Rows, mails or requests, of all runs and workers together. */
  perSecond?: number;
}

export function rateLimitSettings({ rateLimit }: { rateLimit?: z.infer<typeof rateLimitSchema> }): RateLimitSettings {
  return rateLimit ?? {};
}
