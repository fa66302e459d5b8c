import Big from 'big.js';
import { stretchesOf } from '../../domain/condition/like.js';
import {
  type Field,
  type FieldsTest,
  type InTest,
  isPadded,
  type LikeTest,
  type OrderTest,
} from '../../domain/condition/tree.js';
import { columnSql, type Dialect, int64, joined, type Parameters } from '../sql/condition.js';

type Bound = string | bigint | number | Buffer;

/** A longer list travels as one JSON parameter. */
const longestPlainList = 16;

export const sqliteDialect: Dialect = {
  placeholder: () => '?',
  tests: {
    null: ({ field, negated }) => `${columnSql(field)} is ${negated ? 'not null' : 'null'}`,
    in: inSql,
    order: orderSql,
    like: likeSql,
    fields: fieldsSql,
  },
};

/** The value as stored: `+` drops the column's affinity, and `collate` overrules its collation. */
function stored(field: Field, padded = isPadded(field)): string {
  return `+${columnSql(field)} collate ${padded ? 'rtrim' : 'binary'}`;
}

function inSql({ field, negated, values }: InTest, parameters: Parameters): string {
  const column = columnSql(field);
  const forAll: Bound[] = [];
  const forIntegers: Bound[] = [];
  const forReals: Bound[] = [];
  for (const { text, bytes, number } of values) {
    if (text !== undefined) forAll.push(text);
    if (bytes !== undefined) forAll.push(Buffer.from(bytes, 'hex'));
    // SQLite stores no NaN.
    if (number === undefined || number === 'NaN') continue;
    if (floatWillDo(number)) {
      forAll.push(int64(number) ?? Number(number));
      continue;
    }
    const integer = int64(number);
    if (integer !== null) forIntegers.push(integer);
    forReals.push(int64(BigInt(Number(number)).toString()) ?? Number(number));
  }
  const indexable = !negated && !isPadded(field) && parameters.plentiful;
  const loose = indexable ? listed(column, [...forAll, ...forIntegers, ...forReals], parameters) : [];
  const exact = joined('or', [
    ...listed(stored(field), forAll, parameters),
    ...listed(stored(field), forIntegers, parameters).map((sql) => `(typeof(${column}) = 'integer' and ${sql})`),
    ...listed(stored(field), forReals, parameters).map((sql) => `(typeof(${column}) = 'real' and ${sql})`),
  ]);
  if (negated) return `(${column} is not null and not (${exact}))`;
  return indexable ? joined('and', [joined('or', loose), exact]) : exact;
}

/** Alternatives, of which one holds if the subject is among the values. */
function listed(subject: string, values: Bound[], parameters: Parameters): string[] {
  // JSON has no blobs, and SQLite may read a float's digits to a neighbouring float.
  const packs = (value: Bound): boolean =>
    values.length > longestPlainList && (typeof value === 'string' || typeof value === 'bigint');
  const packed = values.filter(packs).map((value) => (typeof value === 'string' ? JSON.stringify(value) : `${value}`));
  const plain = values.filter((value) => !packs(value));
  const lists: string[] = [];
  if (packed.length > 0) lists.push(`select value from json_each(${parameters.bind(`[${packed.join(',')}]`)})`);
  if (plain.length > 0) lists.push(plain.map((value) => parameters.bind(value)).join(', '));
  return lists.map((list) => `${subject} in (${list})`);
}

/** Whether every 64-bit integer stands to the nearest float as it does to the digits themselves. */
function floatWillDo(digits: string): boolean {
  const float = Number(digits);
  if (!Number.isInteger(float) || Math.abs(float) > 2 ** 63) return true;
  return Number.isSafeInteger(float) && String(float) === digits;
}

function orderSql({ field, comparator, value: { text, bytes, number } }: OrderTest, parameters: Parameters): string {
  const column = columnSql(field);
  const cases: string[] = [];
  const add = (classes: string, subject: string, bound: Bound): void => {
    cases.push(`(typeof(${column}) in (${classes}) and ${subject} ${comparator} ${parameters.bind(bound)})`);
  };
  if (text !== undefined) add("'text'", stored(field), text);
  if (bytes !== undefined) add("'blob'", column, Buffer.from(bytes, 'hex'));
  if (number !== undefined && floatWillDo(number)) add("'integer', 'real'", column, Number(number));
  else if (number !== undefined) {
    add("'integer'", column, integerBound(number, comparator === '<' || comparator === '>=' ? 'up' : 'down'));
    add("'real'", column, Number(number));
  }
  return joined('or', cases);
}

function integerBound(digits: string, direction: 'up' | 'down'): bigint | number {
  const negative = digits.startsWith('-');
  const whole = new Big(digits).round(0, (direction === 'up') === negative ? Big.roundDown : Big.roundUp);
  return int64(whole.toFixed()) ?? (negative ? -Infinity : Infinity);
}

/** GLOB, because SQLite's LIKE ignores the case of ASCII letters. */
function likeSql({ field, negated, pattern }: LikeTest, parameters: Parameters): string {
  const column = columnSql(field);
  const glob = stretchesOf(pattern, '?', (character) => character.replace(/[*?[]/, '[$&]')).join('*');
  const operator = negated ? 'not glob' : 'glob';
  return `(typeof(${column}) in ('text', 'integer') and +${column} ${operator} ${parameters.bind(glob)})`;
}

function fieldsSql({ field, comparator, other }: FieldsTest): string {
  const [a, b] = [columnSql(field), columnSql(other)];
  const padded = isPadded(field) || isPadded(other);
  const bothNumbers = [a, b].map((column) => `typeof(${column}) in ('integer', 'real')`).join(' and ');
  return [
    `case when typeof(${a}) = typeof(${b}) then ${stored(field, padded)} ${comparator} +${b}`,
    `when ${bothNumbers} then cast(${a} as real) ${comparator} cast(${b} as real)`,
    `else ${comparator === '!=' ? `${a} is not null and ${b} is not null` : '0'} end`,
  ].join(' ');
}
