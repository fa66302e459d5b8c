import { type Column, columnsLike } from '../../domain/column.js';
import { badInput } from '../../domain/errors.js';
import { shorten } from '../../domain/words.js';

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
