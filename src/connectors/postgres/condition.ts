import {
  type Field,
  type FieldsTest,
  type InTest,
  isPadded,
  type Literal,
  type OrderTest,
} from '../../domain/condition/tree.js';
import { columnSql, type Dialect, int64, joined, type Parameters } from '../sql/condition.js';

const integerTypes = /^(smallint|integer|bigint)$/;
const floatTypes = /^(real|double precision)$/;
/** The types of kind `text` that accept any text. The rest are enums. */
const stringTypes = /^(text|name|character varying|character|bpchar|(.+\.)?citext)(\(\d+\))?$/;

export const postgresDialect: Dialect = {
  placeholder: (position) => `$${position}`,
  tests: {
    null: ({ field, negated }) => nullSql(field, negated),
    in: inSql,
    order: orderSql,
    like: ({ field, negated, pattern }, parameters) =>
      `${printed(field)} ${negated ? 'not like' : 'like'} ${parameters.bind(pattern)}::text`,
    fields: fieldsSql,
  },
};

function nullSql(field: Field, negated: boolean): string {
  // `is null` looks inside a composite value.
  if (field.kind === 'other') return `num_nulls(${columnSql(field)}) = ${negated ? 0 : 1}`;
  return `${columnSql(field)} is ${negated ? 'not null' : 'null'}`;
}

/** The text that a client receives. A cast to text differs from it for some types, such as char(n) and inet. */
function printed(field: Field): string {
  const column = columnSql(field);
  if (field.kind === 'text' && !isPadded(field)) return `${column}::text collate "C"`;
  return `(case when ${nullSql(field, true)} then concat(${column}) end) collate "C"`;
}

function isTextual(field: Field): boolean {
  return field.kind === 'text' || field.kind === 'other';
}

/** The expression that compares as the field's values do in memory. */
function subjectOf(field: Field): string {
  if (isPadded(field)) return `${columnSql(field)}::text collate "C"`;
  if (isTextual(field)) return printed(field);
  // A float4 reaches us as its shortest digits: 0.1, not the 0.10000000149 that a plain cast gives.
  return field.type === 'real' ? `${columnSql(field)}::text::float8` : columnSql(field);
}

/** The type that literals are sent as. */
function literalType(field: Field, literals: Literal[]): string {
  if (isTextual(field)) return 'text';
  if (field.kind === 'bytes') return 'bytea';
  if (field.kind !== 'number') return field.kind;
  if (floatTypes.test(field.type)) return 'float8';
  const whole = integerTypes.test(field.type) && literals.every(({ number }) => int64(number ?? '') !== null);
  return whole ? 'bigint' : 'numeric';
}

function literalText(field: Field, { text, bytes, number }: Literal): string {
  if (text !== undefined) return isPadded(field) ? text.replace(/(?<! ) +$/, '') : text;
  if (bytes !== undefined) return `\\x${bytes}`;
  return String(floatTypes.test(field.type) ? Number(number) : number);
}

function inSql({ field, negated, values }: InTest, parameters: Parameters): string {
  const texts = values.map((value) => literalText(field, value));
  const loose = !negated && parameters.plentiful ? indexableSql(field, texts, parameters) : [];
  const list = `${parameters.bind(texts)}::${literalType(field, values)}[]`;
  return joined('and', [...loose, `${subjectOf(field)} ${negated ? '<> all' : '= any'}(${list})`]);
}

/** Where the exact test hides the column from its index: the column's own, looser equality. */
function indexableSql(field: Field, texts: string[], parameters: Parameters): string[] {
  const column = columnSql(field);
  if (field.type === 'real') return [`${column} = any(${parameters.bind(texts.filter(isFloat4))}::float4[])`];
  if (field.kind !== 'text') return [];
  if (stringTypes.test(field.type)) return [`${column} = any(${parameters.bind(texts)})`];
  // Casting text that is no label to an enum is an error, so pick from its labels.
  const labels = `select label from unnest(enum_range(null::${field.type})) label`;
  return [
    `${column}::${field.type} = any(array(${labels} where label::text = any(${parameters.bind(texts)}::text[])))`,
  ];
}

/** Whether some float4 could print as this. PostgreSQL refuses the rest as out of range. */
function isFloat4(text: string): boolean {
  const float = Number(text);
  if (float === 0 || !Number.isFinite(float)) return true;
  const rounded = Math.fround(float);
  return rounded !== 0 && Number.isFinite(rounded) && Number(float.toPrecision(9)) === float;
}

function orderSql({ field, comparator, value }: OrderTest, parameters: Parameters): string {
  const bound = `${parameters.bind(literalText(field, value))}::${literalType(field, [value])}`;
  return `${subjectOf(field)} ${comparator} ${bound}`;
}

function fieldsSql({ field, comparator, other }: FieldsTest): string {
  const sides = [field, other];
  if (!sides.some(isTextual)) return sides.map(subjectOf).join(` ${comparator} `);
  const padded = sides.some(isPadded);
  return sides.map((side) => (padded ? `rtrim(${printed(side)})` : printed(side))).join(` ${comparator} `);
}
