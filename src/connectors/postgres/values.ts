import type { Column, ColumnKind } from '../../domain/column.js';
import { fromFloat, fromInteger, toText, type Value } from '../../domain/value.js';
import { itemRefused } from '../sql/refused.js';

interface BuiltInType {
  kind: ColumnKind;
  parse?: (text: string) => Value;
}

const integer: BuiltInType = { kind: 'number', parse: (text) => fromInteger(BigInt(text)) };
const float: BuiltInType = { kind: 'number', parse: (text) => fromFloat(Number(text)) };

/** By type OID. A result names the base type of a domain. */
const builtInTypes = new Map<number, BuiltInType>([
  [16, { kind: 'boolean', parse: (text) => text === 't' }],
  [17, { kind: 'bytes', parse: (text) => ({ bytes: text.slice('\\x'.length) }) }],
  [19, { kind: 'text' }],
  [20, integer],
  [21, integer],
  [23, integer],
  [25, { kind: 'text' }],
  [700, float],
  [701, float],
  [1042, { kind: 'text' }],
  [1043, { kind: 'text' }],
  [1082, { kind: 'date' }],
  [1114, { kind: 'timestamp' }],
  [1184, { kind: 'timestamptz' }],
  [1700, { kind: 'number', parse: (text) => (/\d$/.test(text) ? { decimal: text } : { float: text }) }],
  [2950, { kind: 'uuid' }],
]);

const integerBits = new Map([
  ['smallint', 16],
  ['integer', 32],
  ['bigint', 64],
]);

export function builtInKind(typeId: number): ColumnKind | undefined {
  return builtInTypes.get(typeId)?.kind;
}

export function fromPrinted(text: string | null, typeId: number): Value {
  if (text === null) return null;
  return builtInTypes.get(typeId)?.parse?.(text) ?? text;
}

/** Every value travels as text, for the column's type to read. */
export function toParameter(value: Value, column: Column): string | null {
  if (value === null) return null;
  if (typeof value === 'object' && 'rawText' in value) {
    throw itemRefused(`The value for "${column.name}" is not valid UTF-8, so PostgreSQL cannot store it.`);
  }
  const text = toText(value);
  // 5.00 is an integer, but not one that PostgreSQL reads.
  return typeof value === 'object' && integerBits.has(column.type) ? text.replace(/\.0+$/, '') : text;
}

/** One such value in a query would fail the search for all the others. */
export function canHold(value: Value, column: Column): boolean {
  if (value !== null && typeof value === 'object' && 'rawText' in value) return false;
  const text = (toParameter(value, column) ?? '').trim();
  const bits = integerBits.get(column.type);
  if (bits) return /^[+-]?\d+$/.test(text) && BigInt.asIntN(bits, BigInt(text)) === BigInt(text);
  if (column.kind === 'number') return /^[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)$/i.test(text);
  if (column.kind === 'uuid') return /^\{?([\da-f]{4}-?){7}[\da-f]{4}\}?$/i.test(text);
  return !text.includes('\0');
}
