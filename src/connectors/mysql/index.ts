import { z } from 'zod';
import { timeoutSchema } from '../../config/duration.js';
import { expandableSchema } from '../../config/variables.js';
import type { Connector } from '../connector.js';
import { type DatabaseSettings, databaseSchema, databaseSettings } from '../sql/config.js';
import { type Address, identityOf, readUrl } from './url.js';

const schema = z.strictObject({
  type: z.literal('mysql'),
  url: expandableSchema,
  statementTimeout: timeoutSchema.optional(),
  ...databaseSchema.shape,
});

type Settings = DatabaseSettings & { address: Address; statementTimeoutMs?: number };

/** MySQL and MariaDB. */
export const mysql: Connector<z.infer<typeof schema>, Settings> = {
  schema,
  settings(name, written, section) {
    const entry = section.expand(written);
    const address = readUrl(entry.url, (file) => section.absolute(file));
    if (typeof address === 'string') throw section.refuse(['url'], address);
    const settings = databaseSettings(name, entry, identityOf(address));
    return { ...settings, address, statementTimeoutMs: entry.statementTimeout };
  },
  tables: { open: async (settings) => (await import('./driver.js')).openMysql(settings) },
};
