import Big from 'big.js';
import type { ColumnKind } from '../column.js';
import { nameText } from './text.js';
import { readTime } from './time.js';
import { complaint, excerpt, type Token } from './tokens.js';
import type { Field, Literal } from './tree.js';

/** A value as the user gave it, before a field says what it means. */
export interface Given {
  form: 'text' | 'number' | 'boolean';
  text: string;
  token: Token;
}

const longestNumber = 1000;

const wanted: Record<ColumnKind, string> = {
  number: 'a number',
  text: 'text in single quotes',
  other: 'text in single quotes',
  boolean: 'true or false',
  bytes: "bytes such as '\\x00ff'",
  date: "a date such as '2024-12-31'",
  timestamp: "a time with no offset, such as '2024-12-31 23:59:00'",
  timestamptz: "a time such as '2024-12-31 23:59:00+01:00'",
  uuid: 'a UUID in single quotes',
  any: 'text in single quotes, or a number',
};

/** Converts a value to the field's kind. `use` tells `=` and `in` from `<` and its kin. */
export function literalFor(field: Field, given: Given, use: 'equality' | 'order'): Literal {
  checkStorable(given);
  const literal = field.path ? asJson(given) : convert(field, given, use);
  const { type, source } = given.token;
  const shown = type === 'param' ? `${source} (${excerpt(given.text)})` : excerpt(source);
  if (!literal) {
    const cause = `${nameText(field.name)} cannot be compared with ${shown}: it takes ${wanted[field.kind]}`;
    throw complaint(given.token, cause);
  }
  if (use === 'order' && literal.number === 'NaN') throw complaint(given.token, 'compare NaN with = or != only');
  return literal;
}

/** The databases would refuse these characters, or each change them in its own way. */
export function checkStorable({ text, token }: Given): void {
  if (text.includes('\0') || /\p{Surrogate}/u.test(text)) {
    throw complaint(token, 'text in a condition cannot hold a NUL character or half of a surrogate pair');
  }
}

function convert(field: Field, { form, text }: Given, use: 'equality' | 'order'): Literal | null {
  // As text 10 is below 9, so a number stands for its source text only where order plays no part.
  const readsAsText = form === 'text' || (form === 'number' && use === 'equality');
  switch (field.kind) {
    case 'number':
      return form === 'boolean' ? asBoolean(text) : asNumber(text);
    case 'boolean':
      return asBoolean(text);
    case 'bytes':
      return asBytes(text);
    case 'uuid':
      return asUuid(text);
    case 'text':
    case 'other':
      return readsAsText ? { text } : null;
    case 'any':
      if (form === 'boolean') return asBoolean(text);
      if (!readsAsText) return asNumber(text);
      return { text, ...(text === 'NaN' ? null : asNumber(text)), ...asBytes(text) };
    default: {
      const time = readTime(text, field.kind);
      return time === null ? null : { text: time };
    }
  }
}

/** JSON has types of its own, so 5 is not '5'. A parameter is text on a command line, whatever it means. */
function asJson({ form, text, token }: Given): Literal | null {
  const truth = text === 'true' || text === 'false' ? { truth: text === 'true' } : null;
  if (form !== 'text') return form === 'number' ? asNumber(text) : truth;
  return token.type === 'param' ? { text, ...(/\d/.test(text) && asNumber(text)), ...truth } : { text };
}

function asNumber(text: string): Literal | null {
  if (/^(NaN|-?Infinity)$/.test(text)) return { number: text };
  if (text.length > longestNumber || !/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return null;
  const exact = new Big(text.replace(/^\+/, ''));
  if (exact.eq(0)) return { number: '0' };
  const nearest = Number(text);
  return Number.isFinite(nearest) && nearest !== 0 ? { number: exact.toFixed() } : null;
}

function asBoolean(text: string): Literal | null {
  if (/^(true|t|yes|1)$/i.test(text)) return { number: '1' };
  return /^(false|f|no|0)$/i.test(text) ? { number: '0' } : null;
}

function asBytes(text: string): Literal | null {
  return text.length % 2 === 0 && /^\\x[\da-fA-F]*$/.test(text) ? { bytes: text.slice(2).toLowerCase() } : null;
}

function asUuid(text: string): Literal | null {
  const groups = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/.exec(text.toLowerCase());
  return groups ? { text: groups.slice(1).join('-') } : null;
}
