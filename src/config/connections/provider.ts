import { z } from 'zod';
import { type Mailbox, parseMailbox } from '../../domain/effect/mailbox.js';
import { durationSchema } from '../duration.js';
import type { Section } from '../section.js';
import { type RateLimitSettings, rateLimitSchema, rateLimitSettings } from './rate-limit.js';

const defaultTimeoutMs = 30_000;

/** The keys that every connection for effects has. */
export const providerSchema = z.strictObject({
  timeout: durationSchema.pipe(z.number().max(60_000, 'must be at most 60s')).optional(),
  rateLimit: rateLimitSchema.optional(),
});

export interface ProviderSettings extends RateLimitSettings {
  name: string;
  /** Bounds a whole call, from the name lookup to the last byte of the answer. */
  timeoutMs: number;
  /** Names the endpoint, with no secret in it. */
  identity: string;
  /** What must be kept out of every text that the connector gives. */
  secrets: string[];
}

export function providerSettings(
  name: string,
  entry: z.infer<typeof providerSchema>,
  { identity, secrets }: Pick<ProviderSettings, 'identity' | 'secrets'>,
): ProviderSettings {
  return { name, timeoutMs: entry.timeout ?? defaultTimeoutMs, identity, secrets, ...rateLimitSettings(entry) };
}

export function senderOf(from: string, section: Section): Mailbox {
  const mailbox = parseMailbox(from);
  if (mailbox) return mailbox;
  throw section.refuse(['from'], 'give one address, such as shop@example.com or "Shop <shop@example.com>"');
}
