import Big from 'big.js';
import type { Column } from '../column.js';
import { columnsLike } from '../column.js';
import { resolveField } from '../condition/field-names.js';
import { type Token, Tokens, unexpected } from '../condition/tokens.js';
import type { Scalar } from '../value.js';

const constants: ReadonlyMap<string, Scalar> = new Map([
  ['null', null],
  ['true', true],
  ['false', false],
]);

/** Reads the `FIELD = VALUE` of a `set` message. */
export function readAssignment(text: string, columns: readonly Column[]): Record<string, Scalar> {
  const tokens = new Tokens(text);
  const name = tokens.next();
  if (name.type !== 'word' && name.type !== 'name') throw unexpected(name, 'a field');
  const { column, steps } = resolveField(name, columns, false);
  const field = steps.length > 0 ? name.source : column.name;
  const equals = tokens.peek();
  tokens.expect('=');
  const rest = text.slice(equals.position + 1).trim();
  if (rest.lastIndexOf('{{') === 0 && rest.indexOf('}}') === rest.length - 2) return { [field]: rest };
  const value =
    steps.length > 0 ? readJsonValue(tokens.next(), column, columns) : readValue(tokens.next(), column, columns);
  if (tokens.peek().type !== 'end') throw unexpected(tokens.peek(), 'the end');
  return { [field]: value };
}

function readValue(token: Token, column: Column, columns: readonly Column[]): Scalar {
  if (token.type === 'text') return token.value;
  if (token.type === 'number') return column.kind === 'text' ? token.value : exactNumber(token.value);
  // In a condition double quotes name a field, so they are text here only where no field is meant.
  if (/^["“].*["”]$/s.test(token.source) && columnsLike(token.value, columns).length === 0) return token.value;
  const constant = token.type === 'word' ? constants.get(token.value.toLowerCase()) : undefined;
  if (constant !== undefined) return constant;
  throw unexpected(token, 'text in single quotes, a {{ template }}, a number, true, false or null');
}

/** Inside JSON a value keeps the type in which it is written, and a number all its digits. */
function readJsonValue(token: Token, column: Column, columns: readonly Column[]): Scalar {
  if (token.type === 'word' && token.value.toLowerCase() === 'absent') return '{{ absent }}';
  if (token.type !== 'number') return readValue(token, column, columns);
  const number = exactNumber(token.value);
  return String(number) === token.value && typeof number === 'number' ? number : `{{ ${plainNumber(token.value)} }}`;
}

function plainNumber(digits: string): string {
  return /^-?\d+(\.\d+)?$/.test(digits) ? digits : `"${digits}" | plus: 0`;
}

/** Digits that a float would change stay text. */
function exactNumber(digits: string): number | string {
  const number = Number(digits);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && new Big(digits.replace(/^\+/, '')).eq(number) ? number : digits;
}
