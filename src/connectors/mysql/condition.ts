import Big from 'big.js';
import {
  type Field,
  type FieldsTest,
  type InTest,
  isTemporal,
  type LikeTest,
  type Literal,
  type OrderTest,
} from '../../domain/condition/tree.js';
import { columnSql, type Dialect, joined } from '../sql/condition.js';
import { bytesSql, collatedSql, doubleSql, textSql, utf8Bytes } from './literals.js';
import { exactSql, numberOf, rangeOf } from './numbers.js';
import { valueSql } from './read.js';
import { clockText, fromUtc } from './times.js';
import { typeOf } from './types.js';

export const mysqlDialect: Dialect = {
  placeholder: () => '?',
  tests: {
    null: ({ field, negated }) => nullSql(field, negated),
    in: inSql,
    order: orderSql,
    like: likeSql,
    fields: fieldsSql,
  },
};

function nullSql(field: Field, negated: boolean): string {
  // `is null` also finds the zero date, in a column that is `not null`.
  if (isTemporal(field)) return `(${negated ? 'not ' : ''}(${columnSql(field)} <=> null))`;
  return `${columnSql(field)} is ${negated ? 'not null' : 'null'}`;
}

function printed(field: Field): string {
  return valueSql(columnSql(field), typeOf(field));
}

/** The expression that compares as the field's values do in memory. Bytes of UTF-8 sort by code point, and are not padded. */
function subjectOf(field: Field): string {
  if (isTemporal(field)) return columnSql(field);
  if (field.kind === 'number') return printed(field);
  if (field.kind !== 'bytes') return utf8Bytes(columnSql(field));
  return /binary|blob/.test(field.type) ? columnSql(field) : `concat(${columnSql(field)})`;
}

/** Null if no value of the field equals it. */
function literalSql(field: Field, { text, bytes, number = '' }: Literal): string | null {
  const type = typeOf(field);
  if (bytes !== undefined) return bytesSql(bytes);
  if (text === undefined) {
    if (type.family !== 'float') return exactSql(numberOf(number), type);
    return Number.isFinite(Number(number)) ? doubleSql(Number(number)) : null;
  }
  if (!isTemporal(field)) return bytesSql(Buffer.from(text).toString('hex'));
  if (!/^\d[\d :.+-]+$/.test(text)) return null;
  if (type.family !== 'timestamp') return `'${text}'`;
  // The offset must not carry it out of the calendar. No timestamp is near these years.
  const time = text.slice(0, -'+00'.length);
  return fromUtc(time < '1900' || time > '2200' ? `${time < '1900' ? 1900 : 2200}-01-01 00:00:00` : time);
}

function inSql({ field, negated, values }: InTest): string {
  const literals = values.flatMap((value) => literalSql(field, value) ?? []);
  if (literals.length === 0) return negated ? nullSql(field, true) : '1 = 0';
  const exact = `${subjectOf(field)} ${negated ? 'not in' : 'in'} (${literals})`;
  return negated ? exact : joined('and', [...indexableSql(field, values), exact]);
}

/** Where the exact test hides the column from its index: the column's own, looser equality. */
function indexableSql(field: Field, values: Literal[]): string[] {
  const type = typeOf(field);
  if (field.kind !== 'text' && field.kind !== 'uuid') return [];
  const texts = values.map(({ text = '' }) => (field.kind === 'uuid' ? textSql(text) : collatedSql(text, type)));
  return [`${columnSql(field)} in (${texts})`];
}

function orderSql({ field, comparator, value }: OrderTest): string {
  const type = typeOf(field);
  const wantsLess = comparator.startsWith('<');
  const number = type.family === 'integer' || type.family === 'decimal' ? numberOf(value.number ?? '') : null;
  // The server would read a number of more than 65 digits as a float. The next one that the column can hold does as well.
  const roundsUp = comparator === '<' || comparator === '>=';
  const bound = number?.round(type.scale ?? 0, roundsUp === number.lt(0) ? Big.roundDown : Big.roundUp);
  const literal = bound ? exactSql(bound, type) : literalSql(field, value);
  if (literal !== null) return `${subjectOf(field)} ${comparator} ${literal}`;
  const isBelowAll = bound ? bound.lt(rangeOf(type)[0]) : (value.number ?? value.text ?? '').startsWith('-');
  return wantsLess === isBelowAll ? '1 = 0' : nullSql(field, true);
}

function likeSql({ field, negated, pattern }: LikeTest): string {
  const untilNul = `substring_index(convert(${printed(field)} using utf8mb4), ${textSql('\0')}, 1)`;
  return `${untilNul} collate utf8mb4_bin ${negated ? 'not like' : 'like'} ${textSql(pattern)} escape '\\\\'`;
}

function fieldsSql({ field, comparator, other }: FieldsTest): string {
  const sideSql = (side: Field): string =>
    isTemporal(side) ? utf8Bytes(clockText(columnSql(side), typeOf(side))) : subjectOf(side);
  return `${sideSql(field)} ${comparator} ${sideSql(other)}`;
}
