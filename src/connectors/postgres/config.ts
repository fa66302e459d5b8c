import { z } from 'zod';
import { timeoutSchema } from '../../config/duration.js';
import { postgresIdentity, postgresUrlAdvice } from '../../config/postgres-url.js';
import type { Section } from '../../config/section.js';
import { expandableSchema } from '../../config/variables.js';
import { type DatabaseSettings, databaseSchema, databaseSettings } from '../sql/config.js';

export const postgresSchema = z.strictObject({
  type: z.literal('postgres'),
  url: expandableSchema,
  statementTimeout: timeoutSchema.optional(),
  ...databaseSchema.shape,
});

export interface PostgresSettings extends DatabaseSettings {
  type: 'postgres';
  url: string;
  statementTimeoutMs?: number;
}

export function postgresSettings(
  name: string,
  entry: z.infer<typeof postgresSchema>,
  section: Section,
): PostgresSettings {
  const identity = postgresIdentity(entry.url, section.env);
  if (identity === null) throw section.refuse(['url'], postgresUrlAdvice);
  return {
    type: 'postgres',
    url: entry.url,
    ...(entry.statementTimeout !== undefined && { statementTimeoutMs: entry.statementTimeout }),
    ...databaseSettings(name, entry, identity),
  };
}
