import { z } from 'zod';
import { type HttpSettings, httpSchema, httpSettings } from '../../connectors/http/config.js';
import { type PostgresSettings, postgresSchema, postgresSettings } from '../../connectors/postgres/config.js';
import { type SmtpSettings, smtpSchema, smtpSettings } from '../../connectors/smtp/config.js';
import { type SqliteSettings, sqliteSchema, sqliteSettings } from '../../connectors/sqlite/config.js';
import type { Section } from '../section.js';
import { variablesIn } from '../variables.js';
import {
  type PostmarkSettings,
  postmarkSchema,
  postmarkSettings,
  type ResendSettings,
  resendSchema,
  resendSettings,
} from './mail-api.js';

export type SqlSettings = SqliteSettings | PostgresSettings;
export type EffectSettings = SmtpSettings | ResendSettings | PostmarkSettings | HttpSettings;
export type ConnectionSettings = SqlSettings | EffectSettings;

export function isSql(settings: ConnectionSettings): settings is SqlSettings {
  return settings.type === 'sqlite' || settings.type === 'postgres';
}

const schemas = [sqliteSchema, postgresSchema, smtpSchema, resendSchema, postmarkSchema, httpSchema] as const;

export const connectionSchema = z.discriminatedUnion(
  'type',
  schemas,
  `give a connection with one of the types ${schemas.map((schema) => schema.shape.type.value).join(', ')}`,
);

export function connectionSettings(
  name: string,
  written: z.infer<typeof connectionSchema>,
  section: Section,
): ConnectionSettings {
  const entry = section.expand(written);
  switch (entry.type) {
    case 'sqlite':
      return sqliteSettings(name, entry, section);
    case 'postgres':
      return postgresSettings(name, entry, section);
    case 'smtp':
      return smtpSettings(name, entry, section);
    case 'resend':
      return resendSettings(name, entry, section);
    case 'postmark':
      return postmarkSettings(name, entry, section);
    case 'http':
      return httpSettings(name, entry, section, variablesIn('headers' in written && written.headers));
  }
}
