import type { Column } from '../../column.js';
import { nameText, valueText } from '../../condition/text.js';
import { toText, type Value } from '../../value.js';
import type { Span } from '../spelling.js';

/** A condition that some words of a message may stand for. */
export interface Clue {
  condition: string;
  /** The condition in words, to follow "where". */
  label: string;
  spans: Span[];
  /** About 1 if there is little doubt. */
  score: number;
  /** Set if it says that a field holds one value. */
  equals?: { column: Column; value: NonNullable<Value> };
  /** It holds an `or`, so it needs brackets beside an `and`. */
  isEither?: boolean;
  /** It is right only if it selects just this many items. */
  exactly?: number;
}

/** From this score on, a clue is taken together with the others. */
export const likely = 0.65;

export function equalsClue(column: Column, value: NonNullable<Value>, spans: Span[], score: number): Clue {
  return { ...listClue(column, [value], spans, score), equals: { column, value } };
}

export function listClue(column: Column, values: NonNullable<Value>[], spans: Span[], score: number): Clue {
  const list = values.map((value) => valueText(column, value)).join(', ');
  return {
    condition: `${nameText(column.name)} ${values.length > 1 ? `in (${list})` : `= ${list}`}`,
    label: `${column.name} is ${values.map(toText).join(' or ')}`,
    spans,
    score,
  };
}

export function joined(clues: Clue[], word: 'and' | 'or', score: number): Clue {
  const parts = clues.map(({ condition, isEither }) => (isEither && word === 'and' ? `(${condition})` : condition));
  return {
    condition: parts.join(` ${word} `),
    label: clues.map(({ label }) => label).join(word === 'and' ? ' and ' : ', or '),
    spans: clues.flatMap(({ spans }) => spans),
    score,
    isEither: word === 'or',
  };
}
