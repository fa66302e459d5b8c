import { badInput, type HoldpointError } from '../errors.js';
import type { DottedName } from '../json-path/path.js';
import { keywords } from './text.js';

export interface Token {
  /** A `word` is bare, so it may be a keyword. A `name` is quoted or dotted. */
  type: 'word' | 'name' | 'text' | 'number' | 'param' | 'symbol' | 'end';
  /** Without quotes or colon. */
  value: string;
  source: string;
  /** Counted from 0. */
  position: number;
  /** The parts of a name that has several. */
  dotted?: DottedName;
}

const word = /[\p{L}_][\p{L}\p{M}\p{N}_$]*/uy;
const number = /[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy;
const numberWithTail = /[+-]?[\d.][\p{L}\p{N}_.:/+-]*/uy;
const param = /:[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*/uy;
const symbol = /<=|>=|<>|!=|==|[=<>(),]/y;
const digits = /\d+/y;
const subscript = /\[(?:-?\d{1,9}|"(?:[^"]|"")*"|'(?:[^']|'')*')\]/y;
const space = /\s*/y;

const nameQuotes: Record<string, string> = { '"': '"', '`': '`', '[': ']', '“': '”' };
// Phones and chat clients curl the quotes that people type.
const textQuotes: Record<string, string> = { "'": "'", '‘': '’' };

const hints: Record<string, string> = {
  '&': 'write `and`',
  '|': 'write `or`',
  '!': 'write `not` or `!=`',
  ';': 'give one condition, with no semicolon',
  '{': 'a condition is no template; write :name for a parameter',
};

export function complaint(token: Pick<Token, 'position'>, cause: string): HoldpointError {
  return badInput(`${cause} (at character ${token.position + 1})`);
}

/** Source text short enough for a message. */
export function excerpt(source: string): string {
  return source.length > 60 ? `${source.slice(0, 57)}...` : source;
}

/** Hands out tokens one at a time, so that the first mistake in reading order is the one reported. */
export class Tokens {
  private position = 0;
  private ahead: Token | null = null;

  constructor(private readonly text: string) {}

  peek(): Token {
    if (!this.ahead) {
      const position = this.position + (matchAt(space, this.text, this.position)?.length ?? 0);
      const { end, ...scanned } = scan(this.text, position);
      this.ahead = { ...scanned, source: this.text.slice(position, end), position };
      this.position = end;
    }
    return this.ahead;
  }

  next(): Token {
    const token = this.peek();
    this.ahead = null;
    return token;
  }

  sees(keywordOrSymbol: string): boolean {
    const { type, value } = this.peek();
    return (type === 'word' || type === 'symbol') && value.toLowerCase() === keywordOrSymbol;
  }

  take(keywordOrSymbol: string): boolean {
    const seen = this.sees(keywordOrSymbol);
    if (seen) this.next();
    return seen;
  }

  expect(keywordOrSymbol: string): void {
    if (!this.take(keywordOrSymbol)) throw unexpected(this.peek(), `\`${keywordOrSymbol}\``);
  }
}

export function unexpected(token: Token, expected: string): HoldpointError {
  const found = token.type === 'end' ? 'the text ends' : `found \`${excerpt(token.source)}\``;
  return complaint(token, `expected ${expected}, but ${found}`);
}

type Scanned = Pick<Token, 'type' | 'value' | 'dotted'> & { end: number };

function scan(text: string, position: number): Scanned {
  const first = text[position];
  if (first === undefined) return { type: 'end', value: '', end: position };
  const closing = textQuotes[first];
  if (closing) return { type: 'text', ...scanQuoted(text, position, closing) };
  const numeral = matchAt(number, text, position);
  if (numeral) {
    const whole = matchAt(numberWithTail, text, position) ?? numeral;
    if (whole !== numeral) {
      throw complaint({ position }, `${excerpt(whole)} is not a number; put text and dates in single quotes`);
    }
    return { type: 'number', value: numeral, end: position + numeral.length };
  }
  const marker = matchAt(param, text, position);
  if (marker) return { type: 'param', value: marker.slice(1), end: position + marker.length };
  const sign = matchAt(symbol, text, position);
  if (sign) return { type: 'symbol', value: sign, end: position + sign.length };
  const name = scanName(text, position);
  if (name) return name;
  const hint = hints[first] ?? 'a condition compares fields with values; put text in single quotes';
  throw complaint({ position }, `unexpected \`${String.fromCodePoint(text.codePointAt(position) ?? 0)}\`: ${hint}`);
}

function scanName(text: string, position: number): Scanned | null {
  const first = scanNamePart(text, position);
  if (!first) return null;
  const dotted: DottedName = { names: [first.value], steps: [] };
  // In `not[2024] = 1`, the brackets quote a name.
  const isKeyword = first.type === 'word' && keywords.has(first.value.toLowerCase());
  let { value, end } = first;
  for (;;) {
    const bracket = isKeyword && end === first.end ? undefined : matchAt(subscript, text, end);
    const part = text[end] === '.' ? (scanNamePart(text, end + 1) ?? scanDigits(text, end + 1)) : null;
    if (bracket) {
      dotted.steps.push(/\d]$/.test(bracket) ? Number(bracket.slice(1, -1)) : unquoted(bracket.slice(1, -1)));
      [value, end] = [value + bracket, end + bracket.length];
    } else if (part) {
      (dotted.steps.length > 0 ? dotted.steps : dotted.names).push(part.value);
      [value, end] = [`${value}.${part.value}`, part.end];
    } else return end === first.end ? first : { type: 'name', value, end, dotted };
  }
}

function scanDigits(text: string, position: number): Scanned | null {
  const value = matchAt(digits, text, position);
  return value ? { type: 'name', value, end: position + value.length } : null;
}

function unquoted(source: string): string {
  return scanQuoted(source, 0, source.charAt(0)).value;
}

function scanNamePart(text: string, position: number): Scanned | null {
  const closing = nameQuotes[text[position] ?? ''];
  if (closing) return { type: 'name', ...scanQuoted(text, position, closing) };
  const value = matchAt(word, text, position);
  return value ? { type: 'word', value, end: position + value.length } : null;
}

/** A doubled closing quote stands for itself. */
function scanQuoted(text: string, position: number, closing: string): { value: string; end: number } {
  let close = text.indexOf(closing, position + 1);
  while (close !== -1 && text[close + 1] === closing) close = text.indexOf(closing, close + 2);
  if (close === -1) throw complaint({ position }, `the quote ${text[position]} is never closed`);
  return { value: text.slice(position + 1, close).replaceAll(closing + closing, closing), end: close + 1 };
}

function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}
