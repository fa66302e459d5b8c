import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { z } from 'zod';
import type { Section } from '../../config/section.js';
import { expandableSchema } from '../../config/variables.js';
import { type DatabaseSettings, databaseSchema, databaseSettings } from '../sql/config.js';

export const sqliteSchema = z.strictObject({
  type: z.literal('sqlite'),
  file: expandableSchema,
  ...databaseSchema.shape,
});

export interface SqliteSettings extends DatabaseSettings {
  type: 'sqlite';
  /** Absolute. */
  file: string;
}

export function sqliteSettings(name: string, entry: z.infer<typeof sqliteSchema>, section: Section): SqliteSettings {
  const file = section.absolute(entry.file);
  // Relative, so that a project keeps its identity when its folder is moved.
  const identity = relative(realPath(section.directory), realPath(file)).split(sep).join('/');
  return { type: 'sqlite', file, ...databaseSettings(name, entry, identity) };
}

/** Follows links as far as the path exists. A missing file is for the connector to report. */
function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
