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
  const column = resolveField(name, columns, false);
  const equals = tokens.peek();
  tokens.expect('=');
  const rest = text.slice(equals.position + 1).trim();
  if (rest.lastIndexOf('{{') === 0 && rest.indexOf('}}') === rest.length - 2) return { [column.name]: rest };
  const value = readValue(tokens.next(), column, columns);
  if (tokens.peek().type !== 'end') throw unexpected(tokens.peek(), 'the end');
  return { [column.name]: value };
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

/** Digits that a float would change stay text. */
function exactNumber(digits: string): number | string {
  const number = Number(digits);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && new Big(digits.replace(/^\+/, '')).eq(number) ? number : digits;
}
