import { orUnreadable, Unreadable } from '../json-path/read.js';
import { type Row, toText, type Value } from '../value.js';
import { contentsOf, jsonIn, pathsOf, undecided, valueIn } from './json-tests.js';
import { likeMatcher, likeSubject } from './like.js';
import { compareNumbers, compareValues, isBytes, isText, type Numeric, numericOf, withoutPadding } from './order.js';
import { timeKey } from './time.js';
import {
  type Comparator,
  type Condition,
  type ContainsTest,
  type Field,
  type FieldsTest,
  type InTest,
  isPadded,
  isTemporal,
  type LikeTest,
  type Literal,
  type OrderTest,
} from './tree.js';

type Predicate = (row: Row) => boolean;

const predicates = new WeakMap<Condition, Predicate>();

/** True only where SQL answers TRUE. A missing field is null. */
export function matches(condition: Condition, row: Row): boolean {
  let predicate = predicates.get(condition);
  if (!predicate) {
    predicate = compile(condition);
    predicates.set(condition, predicate);
  }
  return predicate(row);
}

/** For a row that does not match: why it yet might, if that depends on JSON which cannot be read. */
export function doubtAbout(condition: Condition, row: Row): string | null {
  const open = undecided(condition, row);
  return open && (!open.rest || matches(open.rest, row)) ? open.cause : null;
}

/** A test on JSON that cannot be read is not true, and neither is its negation. */
function compile(condition: Condition): Predicate {
  const predicate = compilePart(condition);
  if ('parts' in condition || pathsOf(condition).length === 0) return predicate;
  return (row) => orUnreadable(() => predicate(row)) === true;
}

function compilePart(condition: Condition): Predicate {
  switch (condition.op) {
    case 'and': {
      const parts = condition.parts.map(compile);
      return (row) => parts.every((part) => part(row));
    }
    case 'or': {
      const parts = condition.parts.map(compile);
      return (row) => parts.some((part) => part(row));
    }
    case 'null':
      return (row) => (valueIn(row, condition.field) === null) !== condition.negated;
    case 'in':
      return compileIn(condition);
    case 'order':
      return compileOrder(condition);
    case 'like':
      return compileLike(condition);
    case 'fields':
      return compileFields(condition);
    case 'contains':
      return compileContains(condition);
    case 'json':
      return (row) => {
        const json = orUnreadable(() => jsonIn(row, condition.field.path));
        return json !== undefined && json instanceof Unreadable === condition.negated;
      };
  }
}

function compileIn({ field, negated, values }: InTest): Predicate {
  const isListed = listTest(field, values);
  return (row) => {
    const value = valueIn(row, field);
    return value !== null && isListed(value) !== negated;
  };
}

function compileContains({ field, negated, value }: ContainsTest): Predicate {
  const isWanted = listTest(field, [value]);
  return (row) => contentsOf(row, field.path)?.some(isWanted) === !negated;
}

function listTest(field: Field, values: Literal[]): (value: Value) => boolean {
  const normal = normaliser([field]);
  const texts = new Set(values.flatMap(({ text }) => (text === undefined ? [] : [normal(text)])));
  const blobs = new Set(values.map(({ bytes }) => bytes));
  const numbers = new Map<number, Numeric[]>();
  for (const digits of new Set(values.map(({ number }) => number))) {
    if (digits === undefined) continue;
    const numeric = numericLiteral(digits);
    const neighbours = numbers.get(numeric.float) ?? [];
    neighbours.push(numeric);
    numbers.set(numeric.float, neighbours);
  }
  return (value) => {
    if (typeof value === 'string' || isNested(value)) return texts.has(normal(toText(value)));
    if (field.path && typeof value === 'boolean') return values.some(({ truth }) => truth === value);
    if (isBytes(value)) return blobs.has(value.bytes);
    const numeric = numericOf(value);
    return numeric !== null && !!numbers.get(numeric.float)?.some((listed) => compareNumbers(numeric, listed) === 0);
  };
}

function isNested(value: Value): value is { json: string } {
  return value !== null && typeof value === 'object' && 'json' in value;
}

function compileOrder({ field, comparator, value: literal }: OrderTest): Predicate {
  const normal = normaliser([field]);
  const text = literal.text === undefined ? null : normal(literal.text);
  const bytes = literal.bytes === undefined ? null : { bytes: literal.bytes };
  const number = literal.number === undefined ? null : numericLiteral(literal.number);
  return (row) => {
    const value = valueIn(row, field);
    if (field.path && typeof value === 'boolean') return false;
    const numeric = numericOf(value);
    if (numeric) return number !== null && accepts(comparator, compareNumbers(numeric, number));
    return accepts(comparator, compareValues(normal(value), isBytes(value) ? bytes : text));
  };
}

function compileLike({ field, negated, pattern }: LikeTest): Predicate {
  const fits = likeMatcher(pattern);
  return (row) => {
    const value = valueIn(row, field);
    const subject = likeSubject(isNested(value) ? value.json : value);
    return subject !== null && fits(subject) !== negated;
  };
}

function compileFields({ field, comparator, other }: FieldsTest): Predicate {
  const normal = normaliser([field, other]);
  return (row) => {
    const [a = null, b = null] = [field, other]
      .map((one) => valueIn(row, one))
      .map((value) => (isNested(value) ? value.json : value));
    return a !== null && b !== null && accepts(comparator, compareValues(normal(a), normal(b)));
  };
}

/** Brings the text of these fields into the form in which it compares by code point. */
function normaliser(fields: Field[]): (value: Value) => Value {
  if (fields.some(isTemporal)) return (value) => (typeof value === 'string' ? timeKey(value) : value);
  if (fields.some(isPadded)) return (value) => (isText(value) ? withoutPadding(value) : value);
  return (value) => value;
}

function numericLiteral(digits: string): Numeric {
  const float = Number(digits);
  if (!Number.isFinite(float)) return { float, exact: null };
  return { float, exact: Number.isSafeInteger(float) && String(float) === digits ? float : digits };
}

/** A null `order` means values of different classes: unequal, but in no order. */
function accepts(comparator: Comparator, order: number | null): boolean {
  if (comparator === '!=') return order !== 0;
  if (order === null) return false;
  if (order === 0) return comparator !== '<' && comparator !== '>';
  return order < 0 ? comparator === '<' || comparator === '<=' : comparator === '>' || comparator === '>=';
}
