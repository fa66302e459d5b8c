import { z } from 'zod';
import { type RateLimitSettings, rateLimitSchema, rateLimitSettings } from '../../config/connections/rate-limit.js';
import { timeoutSchema } from '../../config/duration.js';
import { expandableSchema } from '../../config/variables.js';

/** The keys that every SQL connection has. */
export const databaseSchema = z.strictObject({
  lockTimeout: timeoutSchema.optional(),
  readOnly: z.boolean().optional(),
  tables: z.array(expandableSchema).optional(),
  writable: z.array(expandableSchema).optional(),
  rateLimit: rateLimitSchema.optional(),
});

export interface DatabaseSettings extends RateLimitSettings {
  name: string;
  lockTimeoutMs?: number;
  readOnly: boolean;
  /** Null: every table. */
  tables: string[] | null;
  /** Null: every column. */
  writable: string[] | null;
  /** Names the database, with no secret in it. A run stores it to notice a connection that was pointed elsewhere. */
  identity: string;
}

export function databaseSettings(
  name: string,
  entry: z.infer<typeof databaseSchema>,
  identity: string,
): DatabaseSettings {
  return {
    name,
    ...(entry.lockTimeout !== undefined && { lockTimeoutMs: entry.lockTimeout }),
    readOnly: entry.readOnly ?? false,
    tables: entry.tables ?? null,
    writable: entry.writable ?? null,
    identity,
    ...rateLimitSettings(entry),
  };
}
