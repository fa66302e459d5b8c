import type { Syntax } from './queries.js';
import { is, type Token } from './tokens.js';

const arithmetic = ['+', '-', '*', '/', '%', 'div', 'mod'];

/**
 * Whether a parameter that is a numeral, given as text, must be bound as a number at this place. Elsewhere it stays
 * text: a code such as 1.10 keeps its spelling, and MySQL does not compare a text column with it by value.
 */
export function needsNumber(text: string, tokens: readonly Token[], at: number, syntax: Syntax): boolean {
  if (!/^-?\d/.test(text)) return false;
  const isShortest = String(Number(text)) === text;
  if (!isShortest && !/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return false;
  // To SQLite any text is above any number.
  if (syntax === 'sqlite') return isShortest || isOrdered(tokens, at);
  // MariaDB computes with text as with a float, which loses cents, and MySQL takes none for a LIMIT.
  const [before, after] = [tokens[at - 1], tokens[at + 1]];
  return syntax === 'mysql' && (is(before, ...arithmetic, 'limit', 'offset') || is(after, ...arithmetic));
}

function isOrdered(tokens: readonly Token[], at: number): boolean {
  const textOf = (start: number, end: number): string =>
    tokens
      .slice(Math.max(0, start), end)
      .map((token) => (token.kind === 'symbol' ? token.text : ' '))
      .join('');
  return (
    /(<=?|(?<!<)>=?)$/.test(textOf(at - 2, at)) ||
    /^(<(?!>)|>)/.test(textOf(at + 1, at + 3)) ||
    is(tokens[at - 1], 'between') ||
    is(tokens[at + 1], 'between') ||
    (is(tokens[at - 1], 'and') && is(tokens[at - 3], 'between'))
  );
}
