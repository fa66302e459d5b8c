import type { FieldPacket } from 'mysql2';
import type { ColumnKind } from '../../domain/column.js';

/** Types whose values are read and written alike. `plain` is any other that prints as text, such as time or inet6. */
export type Family =
  'integer' | 'decimal' | 'float' | 'text' | 'labels' | 'bytes' | 'date' | 'datetime' | 'timestamp' | 'json' | 'plain';

/** What a column's `type` says, such as `decimal(9,2) unsigned` or `varchar(20) collate latin1_swedish_ci`. */
export interface Type {
  name: string;
  family: Family;
  /** The numbers in its brackets. */
  size?: number;
  scale?: number;
  isUnsigned: boolean;
  /** Of an enum or a set. */
  labels: string[];
  collation: string;
  charset: string;
}

const families: [RegExp, Family][] = [
  [/^((tiny|small|medium|big)?int|bit|year)$/, 'integer'],
  [/^decimal$/, 'decimal'],
  [/^(float|double)$/, 'float'],
  [/(char|text)$/, 'text'],
  [/^(enum|set)$/, 'labels'],
  [/(binary|blob|point|linestring|polygon|collection|geometry|vector)$/, 'bytes'],
  [/^date$/, 'date'],
  [/^datetime$/, 'datetime'],
  [/^timestamp$/, 'timestamp'],
  [/^json$/, 'json'],
];

const kinds: Record<Family, ColumnKind> = {
  integer: 'number',
  decimal: 'number',
  float: 'number',
  text: 'text',
  labels: 'text',
  bytes: 'bytes',
  date: 'date',
  datetime: 'timestamp',
  timestamp: 'timestamptz',
  json: 'other',
  plain: 'other',
};

const escapes: Record<string, string> = { "''": "'", '\\\\': '\\', '\\n': '\n', '\\r': '\r', '\\0': '\0' };
const known = new Map<string, Type>();

export function typeOf({ type }: { type: string }): Type {
  const parsed = known.get(type) ?? parse(type);
  known.set(type, parsed);
  return parsed;
}

function parse(type: string): Type {
  const [, name = '', inside = '', rest = ''] = /^(\w*)(?:\((.*)\))?(.*)$/s.exec(type) ?? [];
  const family = families.find(([pattern]) => pattern.test(name))?.[1] ?? 'plain';
  const [size, scale] = /^\d/.test(inside) ? inside.split(',').map(Number) : [];
  const labels = [...inside.matchAll(/'((?:[^']|'')*)'/g)].map(([, label = '']) =>
    label.replace(/''|\\./g, (escaped) => escapes[escaped] ?? escaped),
  );
  const collation = /collate (\w+)/.exec(rest)?.[1] ?? 'utf8mb4_bin';
  const [charset = ''] = collation.split('_');
  return { name, family, size, scale, isUnsigned: rest.includes('unsigned'), labels, collation, charset };
}

export function kindOf(type: string): ColumnKind {
  return type === 'uuid' ? 'uuid' : kinds[typeOf({ type }).family];
}

export function holdsTime({ family }: Type): boolean {
  return family === 'date' || family === 'datetime' || family === 'timestamp';
}

/** By the protocol's type code. The rest are text or bytes. */
const resultTypes: [number[], string][] = [
  [[1, 2, 3, 8, 9], 'bigint'],
  [[0, 246], 'decimal'],
  [[4], 'float'],
  [[5], 'double'],
  [[6], 'text'],
  [[7], 'timestamp'],
  [[10, 14], 'date'],
  [[11], 'time'],
  [[12], 'datetime'],
  [[13], 'year'],
  [[16], 'bit'],
  [[245], 'json'],
];

/** The type of a query's column, as far as the server tells it. */
export function resultType(field: FieldPacket, collation = 'utf8mb4_bin'): string {
  const { columnType = 0, columnLength, decimals, extendedFormat } = field;
  const name = resultTypes.find(([codes]) => codes.includes(columnType))?.[1];
  // 31 and more stand for any number of decimals.
  if (name === 'double' && decimals < 31) return `double(${columnLength},${decimals})`;
  if ((name === 'timestamp' || name === 'datetime') && decimals > 0) return `${name}(${Math.min(decimals, 6)})`;
  if (extendedFormat === 'json') return 'json';
  return name ?? (collation === 'binary' ? 'blob' : `text collate ${collation}`);
}
