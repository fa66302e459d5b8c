import { z } from 'zod';
import { durationSchema } from '../config/duration.js';
import { type ConnectionSettings, rateLimitSchema } from './connector.js';

const defaultTimeoutMs = 30_000;

/** The keys that every connection for effects has. */
export const providerSchema = z.strictObject({
  timeout: durationSchema.pipe(z.number().max(60_000, 'must be at most 60s')).optional(),
  rateLimit: rateLimitSchema.optional(),
});

export interface ProviderSettings extends ConnectionSettings {
  /** Bounds a whole call, from the name lookup to the last byte of the answer. */
  timeoutMs: number;
  secrets: string[];
}

export function providerSettings(
  name: string,
  { type, timeout, rateLimit }: z.infer<typeof providerSchema> & { type: string },
  { identity, secrets }: Pick<ProviderSettings, 'identity' | 'secrets'>,
): ProviderSettings {
  return { type, name, timeoutMs: timeout ?? defaultTimeoutMs, identity, secrets, ...rateLimit };
}
