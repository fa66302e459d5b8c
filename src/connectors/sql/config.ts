import { z } from 'zod';
import { timeoutSchema } from '../../config/duration.js';
import { type ConnectionSettings, guardsOf, guardsSchema, rateLimitSchema } from '../connector.js';

export const defaultLockTimeoutMs = 2000;

/** The keys that every SQL connection has. */
export const databaseSchema = z.strictObject({
  lockTimeout: timeoutSchema.optional(),
  sql: z.boolean().optional(),
  ...guardsSchema.shape,
  rateLimit: rateLimitSchema.optional(),
});

export interface DatabaseSettings extends ConnectionSettings {
  lockTimeoutMs?: number;
}

export function databaseSettings(
  name: string,
  entry: z.infer<typeof databaseSchema> & { type: string },
  identity: string,
): DatabaseSettings {
  const { type, sql, lockTimeout } = entry;
  return { type, name, identity, sql, lockTimeoutMs: lockTimeout, ...guardsOf(entry), ...entry.rateLimit };
}
