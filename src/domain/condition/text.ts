import type { Column } from '../column.js';
import { badInput } from '../errors.js';
import type { Value } from '../value.js';

export const keywords: ReadonlySet<string> = new Set('and or not in like between is null true false'.split(' '));

/** Source such as `status = 'cancelled'`. */
export function equalsText(column: Column, value: Value): string {
  const name = nameText(column.name);
  return value === null ? `${name} is null` : `${name} = ${valueText(column, value)}`;
}

/** Source such as `id in (3, 8)`, in brackets where it has an `or`. */
export function oneOfText(column: Column, values: readonly Value[]): string {
  const name = nameText(column.name);
  // In a column with no type, `= '007'` also holds for the number 7.
  const isNumeral = (value: Value): value is string =>
    column.kind === 'any' &&
    typeof value === 'string' &&
    /^[+-]?[\d.]+$/.test(value) &&
    String(Number(value)) !== value;
  const listed = values.flatMap((value) => (value === null || isNumeral(value) ? [] : valueText(column, value)));
  const tests = values.filter(isNumeral).map((numeral) => `${name} like ${quoteText(numeral)}`);
  if (listed.length > 0) tests.push(listed.length > 1 ? `${name} in (${listed.join(', ')})` : `${name} = ${listed[0]}`);
  if (values.includes(null)) tests.push(`${name} is null`);
  return tests.length > 1 ? `(${tests.join(' or ')})` : tests.join('');
}

export function nameText(name: string): string {
  const bare = /^[a-z_]\w*(\.[a-z_]\w*)*$/i.test(name) && !keywords.has(name.toLowerCase());
  return bare ? name : `"${name.replaceAll('"', '""')}"`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function valueText(column: Column, value: NonNullable<Value>): string {
  if (typeof value === 'string') return quoteText(value);
  if (column.kind === 'boolean' && (value === 0 || value === 1)) return String(value === 1);
  if (typeof value !== 'object') return String(value);
  if ('decimal' in value) return value.decimal;
  if ('bytes' in value) return quoteText(`\\x${value.bytes}`);
  if ('float' in value) return Number.isFinite(Number(value.float)) ? value.float : quoteText(value.float);
  throw badInput(`${nameText(column.name)} holds text that is not valid UTF-8, which no condition can name`);
}
