// The new values that a sentence may give to a field which the job sets.

import { columnsLike } from '../../column.js';
import { nameText, quoteText } from '../../condition/text.js';
import type { Scalar } from '../../value.js';
import type { Selection } from '../selection.js';
import { fold, isDigits, likeness } from '../spelling.js';
import type { Clue } from './clue.js';
import type { Option } from './options.js';
import { type Amount, amountsIn } from './quantities.js';
import type { Sentence } from './sentence.js';

type Guess = [value: string | undefined, score: number];

const quoted = /["“„«]\s*([^"“”„«»]+?)\s*["”“»]|(?<![\p{L}\d])['‘](.+?)['’](?![\p{L}\d])/u;
const template = /\{[{%]/;

export function newValues(
  sentence: Sentence,
  amounts: Amount[],
  clues: Clue[],
  selection: Selection,
): (Option & { score: number })[] {
  return Object.entries(selection.set).flatMap(([name, current]) => {
    const [column] = columnsLike(name, selection.settable ?? selection.columns);
    const isNumber = column?.kind === 'number' || typeof current === 'number';
    const said = isNumber ? numbersFor(sentence, name, amounts) : textsFor(sentence, name, current, clues);
    // The user's words are never a template, but the job's own value may be one.
    const guesses = [withOtherNumber(current, amounts), ...said.filter(([value]) => !template.test(value ?? ''))];
    return guesses.flatMap(([value, score]) => {
      if (!value || value === String(current)) return [];
      const literal = isNumber && !template.test(value) ? value : quoteText(value);
      return {
        text: `set ${column ? nameText(column.name) : name} = ${literal}`,
        label: `Set ${name} to ${value}`,
        score,
      };
    });
  });
}

function numbersFor(sentence: Sentence, name: string, amounts: Amount[]): Guess[] {
  return amounts.slice(0, 4).map(({ digits }) => [digits, sentence.placeOf({ name }) ? 0.85 : 0.45]);
}

function textsFor(sentence: Sentence, name: string, current: Scalar, clues: Clue[]): Guess[] {
  const [, double, single] = quoted.exec(sentence.text) ?? [];
  const place = sentence.placeOf({ name });
  const anywhere: Guess[] = [
    [double ?? single, place ? 1.1 : 0.85],
    [alignedWith(String(current), sentence.text), 0.95],
  ];
  if (!place) return anywhere;
  const rest = sentence.text.slice(place.end);
  const tokens = tokensOf(rest);
  const isName = (token: string): boolean => /^[\p{Lu}\d]/u.test(token);
  const held = clues.flatMap(({ equals, score }): Guess[] =>
    equals?.column.name === name && typeof equals.value === 'string' ? [[equals.value, score * 0.9]] : [],
  );
  return [
    ...anywhere,
    ...held,
    [double ?? single ?? trimmed(/^\s*[:=](.+)/s.exec(rest)?.[1] ?? ''), 1],
    [trimmed(tokens.slice(tokens.findIndex(isName), tokens.findLastIndex(isName) + 1).join(' ')), 0.8],
    [trimmed(tokens.at(-1) ?? ''), 0.5],
  ];
}

/** "It is 14 Harbour Road" has the words of "12 Harbour Road", but for one. */
function alignedWith(current: string, text: string): string | undefined {
  const [known, said] = [tokensOf(current), tokensOf(text)];
  if (known.length < 2 || template.test(current)) return undefined;
  const isAlike = (a: string, b = ''): boolean => !isDigits(a) && likeness(fold(trimmed(a)), fold(trimmed(b))) > 0.8;
  const windows = said.map((_, start) => said.slice(start, start + known.length));
  const best = windows
    .filter((window) => window.length === known.length && trimmed(window.join(' ')) !== current)
    .map((window) => ({ window, shared: window.filter((token, at) => isAlike(token, known[at])).length }))
    .sort((a, b) => b.shared - a.shared)[0];
  return best && best.shared * 2 >= known.length ? trimmed(best.window.join(' ')) : undefined;
}

/** "21, not 12" names a number of the present value, and the one to put in its place. */
function withOtherNumber(current: Scalar, amounts: Amount[]): Guess {
  const text = String(current);
  const old = amountsIn({ text }).find(({ digits }) => amounts.some((amount) => amount.digits === digits));
  const [other, ...more] = amounts.filter(({ digits }) => digits !== old?.digits);
  if (!old || !other || more.length > 0) return [undefined, 0];
  return [text.slice(0, old.start) + other.digits + text.slice(old.end), 0.9];
}

function tokensOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}

function trimmed(text: string): string {
  return text.replace(/^[\s"“„«'‘(]+|[\s"”“»'’).,;!?]+$/g, '');
}
