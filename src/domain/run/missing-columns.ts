import { badInput } from '../errors.js';
import type { Row } from '../value.js';
import { type TableRef, tableLabel } from './definition.js';

/**
 * Blocks the run if a row, as just read from its table, lacks one of the columns: it would otherwise be read as null.
 * The default is every column that the table had when the run was made, which a row needs to be frozen.
 */
export function requireColumns(
  table: TableRef,
  row: Row | null | undefined,
  fields: readonly string[] = table.columns.map(({ name }) => name),
): void {
  const missing = row ? fields.filter((field) => !Object.hasOwn(row, field)) : [];
  if (missing.length === 0) return;
  const names = [...new Set(missing)].map((field) => JSON.stringify(field)).join(', ');
  throw badInput(
    `${tableLabel(table)} has no column ${names}, which it had when this run was made. Bring it back under that name, then resume the run.`,
  );
}
