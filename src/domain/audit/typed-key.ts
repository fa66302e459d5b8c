// A row's key as people type it: `7`, `10248,11`, `["a,b", 2]` or `order_id=10248, product_id=11`.
import type { Column } from '../column.js';
import type { TableShape } from '../connector.js';
import { JsonNumber, parseExactJson } from '../effect/exact-json.js';
import { badInput } from '../errors.js';
import { fieldOf, fromInteger, type Row, type Scalar, toText, type Value } from '../value.js';
import { shorten } from '../words.js';

export type RowKey = Scalar | Scalar[] | Record<string, Scalar>;

/** The text of each of a key's fields. */
export type TypedKey = Record<string, string>;

/** The one text that stands for a key in any of its forms. */
export function keyAsText(key: RowKey): string {
  const isNamed = key !== null && typeof key === 'object' && !Array.isArray(key);
  const parts = isNamed ? Object.entries(key).map(([field, value]) => `${field}=${value}`) : [key].flat();
  if (parts.join('') === '' || (isNamed ? Object.values(key) : parts).some((part) => part == null)) {
    throw badInput("Give the row's key.");
  }
  return joined(parts.map(String));
}

function joined(parts: readonly string[]): string {
  return parts.length > 1 && parts.some((part) => /,|^[\s[]|\s$/.test(part)) ? JSON.stringify(parts) : parts.join(', ');
}

/** Text that `readKey` takes for just this key. */
export function namedKey(row: Row, fields: readonly string[]): string {
  return joined(fields.map((field) => `${field}=${toText(fieldOf(row, field))}`));
}

/** `keys` are those that the table's rows are known by. Bare values mean the primary key, if they fit it. */
export function readKey(
  text: string,
  table: string,
  keys: readonly string[][],
  { primaryKey, columns }: Pick<TableShape, 'primaryKey' | 'columns'>,
): TypedKey {
  const longestFirst = keys.toSorted((a, b) => b.length - a.length);
  const named = longestFirst.map((key) => byName(partsOf(text, key), key)).find(Boolean);
  if (named) return named;
  const fitting = keys.filter((key) => partsOf(text, key).length === key.length);
  const [key, other] = fitting.some((key) => key.join() === primaryKey.join()) ? [primaryKey] : fitting;
  const field = /^(\w+)=/.exec(text)?.[1];
  // A key of text may itself hold an equals sign, but not after a column's name.
  const isMisnamed = columns.some(({ name }) => name.toLowerCase() === field?.toLowerCase());
  if (key && !other && !isMisnamed) {
    return Object.fromEntries(partsOf(text, key).map((part, index) => [key[index], part]));
  }
  const forms = keys.map((fields) => fields.map((field) => `${field}=…`).join(','));
  throw badInput(`Name a row of ${table} as ${forms.join(' or as ')}.`);
}

/** A slip in the key must not read as "nobody has changed it". */
export function checkNumbers(typed: TypedKey, columns: readonly Column[]): void {
  for (const [field, text] of Object.entries(typed)) {
    const isNumeric = columns.some(({ name, kind }) => name === field && kind === 'number');
    if (isNumeric && Number.isNaN(Number(text)))
      throw badInput(`${field} holds numbers, and ${JSON.stringify(shorten(text, 80))} is not one.`);
  }
}

function partsOf(text: string, key: readonly string[]): string[] {
  if (key.length === 1) return [text];
  const json = parseExactJson(text);
  if (!Array.isArray(json)) return text.split(',').map((part) => part.trim());
  return json.map((part) => (part instanceof JsonNumber ? part.digits : String(part)));
}

function byName(parts: readonly string[], key: readonly string[]): TypedKey | null {
  const entries = key.flatMap((field) => {
    const isNamed = (part: string): boolean => part.toLowerCase().startsWith(`${field.toLowerCase()}=`);
    return parts.filter(isNamed).map((part) => [field, part.slice(field.length + 1)]);
  });
  const typed = Object.fromEntries(entries);
  return parts.length === key.length && Object.keys(typed).length === key.length ? typed : null;
}

/** Each way in which the key may have been stored. The row may be gone, and its table too, so nobody can be asked. */
export function storedForms(typed: TypedKey, columns: readonly Column[]): Row[] {
  return Object.entries(typed).reduce<Row[]>(
    (rows, [field, text]) => {
      const column = columns.find(({ name }) => name === field);
      const values = [...textForms(text, column), ...numberForms(text.trim(), column), ...otherForms(text, column)];
      const distinct = [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
      return rows.flatMap((row) => distinct.map((value) => ({ ...row, [field]: value })));
    },
    [{}],
  );
}

function textForms(text: string, column?: Column): Value[] {
  const forms = [text];
  const width = /^char(?:acter)?\((\d+)\)/i.exec(column?.type ?? '')?.[1];
  if (width) forms.push(text.padEnd(Number(width)));
  const hex = text.replace(/[{}-]/g, '').toLowerCase();
  if (/^[\da-f]{32}$/.test(hex)) {
    const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    forms.push(uuid, uuid.toUpperCase());
  }
  const [, day, time = '00:00:00', zone = ''] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+?)(?:\.0+)?(Z|\+00(?::00)?)?)?$/.exec(text) ?? [];
  if (day && column?.kind === 'timestamp' && !zone) forms.push(`${day} ${time}`);
  if (day && column?.kind === 'timestamptz') forms.push(`${day} ${time}+00`);
  return forms;
}

function numberForms(text: string, column?: Column): Value[] {
  const [, sign = '', whole, fraction = ''] = /^(?:\+|(-))?0*(\d+)(?:\.(\d*?)0*)?$/.exec(text) ?? [];
  if (whole === undefined || column?.kind === 'text') return [];
  const digits = `${sign}${whole}${fraction && `.${fraction}`}`;
  const plain = fraction ? Number(digits) : fromInteger(BigInt(digits));
  if (/int/i.test(column?.type ?? '')) return [plain];
  const scale = Number(/,\s*(\d+)\)/.exec(column?.type ?? '')?.[1] ?? 0);
  const padded = scale > 0 ? `${sign}${whole}.${fraction.padEnd(scale, '0')}` : text;
  return [plain, { float: digits }, { decimal: digits }, { decimal: padded }];
}

function otherForms(text: string, column?: Column): Value[] {
  if (/^(true|false)$/i.test(text)) return [/^t/i.test(text)];
  const hex = text.replace(/^(\\x|0x)|-/g, '').toLowerCase();
  const mayBeBytes = column?.kind === 'bytes' || text.startsWith('\\x');
  return mayBeBytes && /^([\da-f]{2})*$/.test(hex) ? [{ bytes: hex }, { rawText: hex }] : [];
}
