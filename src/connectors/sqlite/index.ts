import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { z } from 'zod';
import { timeoutSchema } from '../../config/duration.js';
import { expandableSchema } from '../../config/variables.js';
import type { Connector } from '../connector.js';
import { type DatabaseSettings, databaseSchema, databaseSettings } from '../sql/config.js';

const schema = z.strictObject({
  type: z.literal('sqlite'),
  file: expandableSchema,
  /** For the SQL that a job brings. */
  statementTimeout: timeoutSchema.optional(),
  ...databaseSchema.shape,
});

type Settings = DatabaseSettings & { file: string; statementTimeoutMs?: number };

export const sqlite: Connector<z.infer<typeof schema>, Settings> = {
  schema,
  settings(name, written, section) {
    const entry = section.expand(written);
    const file = section.absolute(entry.file);
    // Relative, so that a project keeps its identity when its folder is moved.
    const identity = relative(realPath(section.directory), realPath(file)).split(sep).join('/');
    return { ...databaseSettings(name, entry, identity), file, statementTimeoutMs: entry.statementTimeout };
  },
  tables: { open: async (settings) => (await import('./driver.js')).openSqlite(settings) },
};

/** Follows links as far as the path exists. A missing file is for the connector to report. */
function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
