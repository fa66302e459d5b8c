import type { Column } from '../column.js';
import type { Path } from '../json-path/path.js';

/** A column, or with `path` a place in the JSON that a column holds. */
export type Field = Pick<Column, 'name' | 'kind' | 'type'> & { path?: Path };

/**
 * What a value is compared with, by the value's own class, since one SQLite column can hold all three.
 * A value whose class is missing here is unequal to the literal, and neither below nor above it.
 */
export interface Literal {
  /** Plain digits, or `NaN`, `Infinity`, `-Infinity`. False and true are 0 and 1. */
  number?: string;
  text?: string;
  /** Lower-case hex digits. */
  bytes?: string;
  /** JSON's own true or false, which is no number. */
  truth?: boolean;
}

export type Ordering = '<' | '<=' | '>' | '>=';
export type Comparator = Ordering | '=' | '!=';

export type NullTest = { op: 'null'; field: Field; negated: boolean };
/** Also stands for `=` and `!=`. */
export type InTest = { op: 'in'; field: Field; negated: boolean; values: Literal[] };
export type OrderTest = { op: 'order'; field: Field; comparator: Ordering; value: Literal };
/** The pattern's escape character is the backslash. */
export type LikeTest = { op: 'like'; field: Field; negated: boolean; pattern: string };
export type FieldsTest = { op: 'fields'; field: Field; comparator: Comparator; other: Field };
export type Test = NullTest | InTest | OrderTest | LikeTest | FieldsTest;

type PathField = Field & { path: Path };
export type ContainsTest = { op: 'contains'; field: PathField; negated: boolean; value: Literal };
export type IsJsonTest = { op: 'json'; field: PathField; negated: boolean };

/**
 * The tree has no `not`: negation is pushed down into the tests, which SQL's three-valued logic allows.
 * Above the tests, unknown then counts the same as false, so two values are enough.
 */
export type Condition =
  Test | ContainsTest | IsJsonTest | { op: 'and'; parts: Condition[] } | { op: 'or'; parts: Condition[] };

const opposites = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '=': '!=', '!=': '=' } as const;

export function negate(condition: Condition): Condition {
  switch (condition.op) {
    case 'and':
      return anyOf(condition.parts.map(negate));
    case 'or':
      return allOf(condition.parts.map(negate));
    case 'order':
      return { ...condition, comparator: opposites[condition.comparator] };
    case 'fields':
      return { ...condition, comparator: opposites[condition.comparator] };
    default:
      return { ...condition, negated: !condition.negated };
  }
}

/** With no conditions it matches nothing. */
export function anyOf(conditions: Condition[]): Condition {
  return join('or', conditions);
}

export function allOf(conditions: Condition[]): Condition {
  return join('and', conditions);
}

/** Flattens, and gathers `a = 1 or a = 2` into one list, which costs one look-up however long it is. */
function join(op: 'and' | 'or', conditions: Condition[]): Condition {
  const parts: Condition[] = [];
  const lists = new Map<string, Literal[]>();
  for (const part of conditions.flatMap((condition) => (condition.op === op ? condition.parts : [condition]))) {
    if (part.op !== 'in' || part.negated !== (op === 'and')) {
      parts.push(part);
      continue;
    }
    const name = JSON.stringify(part.field.path ?? part.field.name);
    let values = lists.get(name);
    if (!values) {
      values = [];
      lists.set(name, values);
      parts.push({ ...part, values });
    }
    for (const value of part.values) values.push(value);
  }
  return parts.length === 1 && parts[0] ? parts[0] : { op, parts };
}

export function operandsOf(test: Test | ContainsTest | IsJsonTest): Field[] {
  return test.op === 'fields' ? [test.field, test.other] : [test.field];
}

/** The columns that it reads. */
export function fieldsOf(condition: Condition): string[] {
  if ('parts' in condition) return [...new Set(condition.parts.flatMap(fieldsOf))];
  return [...new Set(operandsOf(condition).map(({ name, path }) => path?.column.name ?? name))];
}

/** The top-level `and` parts that read only these fields. It holds for every row that the whole holds for. */
export function restrictTo(condition: Condition, fields: readonly string[]): Condition | null {
  const parts = condition.op === 'and' ? condition.parts : [condition];
  const kept = parts.filter((part) => fieldsOf(part).every((field) => fields.includes(field)));
  return kept.length === 0 ? null : allOf(kept);
}

export function isTemporal(field: Field): boolean {
  return field.kind === 'date' || field.kind === 'timestamp' || field.kind === 'timestamptz';
}

/** PostgreSQL fills a `char(n)` with spaces, and nobody means those in a comparison. */
export function isPadded(field: Field): boolean {
  return field.kind === 'text' && /^(character|bpchar)(\(\d+\))?$/.test(field.type);
}
