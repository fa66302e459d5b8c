import { z } from 'zod';
import { badInput } from './errors.js';
import { shorten } from './words.js';

export const columnSchema = z.object({
  name: z.string(),
  /** How its values compare. `any` is a SQLite column with no declared type; `other`, such as json, is carried as text. */
  kind: z.enum(['number', 'text', 'boolean', 'bytes', 'date', 'timestamp', 'timestamptz', 'uuid', 'other', 'any']),
  /** The type as the database names it. */
  type: z.string(),
  nullable: z.boolean(),
  /** Computed by the database, so it cannot be set. */
  generated: z.boolean(),
  /** The database sets it to the time of each update that does not name it. */
  stampsUpdates: z.boolean().optional(),
  /** In a new row, 0 asks the database for the next number. */
  zeroIsDefault: z.boolean().optional(),
});
export type Column = z.infer<typeof columnSchema>;
export type ColumnKind = Column['kind'];

/** The `type` of a file's columns, whose names people type with no care for case or spaces. */
export const cellType = 'cell';

/** The `type` of a REST resource's field that holds lists or objects. It is set with JSON text. */
export const nestedType = 'nested JSON';

/** The same for "Customer ID" and "customer_id", for "STRASSE" and "Straße", and for "İL", "IL" and "il". */
export function looseName(name: string): string {
  const upper = name.normalize('NFKC').toUpperCase().replaceAll('İ', 'I');
  return upper.toLowerCase().replace(/[\s_\-\u200b\ufeff]|\u0307/g, '');
}

/** The exact name wins; else every name that differs only in case, or for a file's columns in spaces too. */
export function columnsLike(name: string, columns: readonly Column[]): Column[] {
  const exact = columns.find((column) => column.name === name);
  if (exact) return [exact];
  return columns.filter((column) =>
    column.type === cellType
      ? looseName(column.name) === looseName(name)
      : column.name.toLowerCase() === name.toLowerCase(),
  );
}

/** The column that a name in a job means: the exact one, else the only one that differs just in case. */
export function columnNamed(name: string, columns: readonly Column[], owner: string): Column {
  const [found, other] = columnsLike(name, columns);
  if (found && !other) return found;
  const known = shorten(columns.map((column) => column.name).join(', '), 500);
  throw badInput(`${owner} has no field ${JSON.stringify(name)}. It has: ${known}.`);
}

export function fieldsNamed(names: string | readonly string[], columns: readonly Column[], owner: string): string[] {
  const fields = [names].flat().map((name) => columnNamed(name, columns, owner).name);
  const twice = fields.find((field, index) => fields.indexOf(field) !== index);
  if (twice !== undefined) throw badInput(`${twice} is named twice.`);
  return fields;
}
