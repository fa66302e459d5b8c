// Clues from a sentence's numbers and dates: a key, a value, a bound or a range.

import { nameText, valueText } from '../../condition/text.js';
import type { Ordering } from '../../condition/tree.js';
import { toText } from '../../value.js';
import { overlap, type Span } from '../spelling.js';
import { type Clue, equalsClue, joined } from './clue.js';
import { cuesAround, cuesOf } from './cues.js';
import { type Amount, type Period, periodsIn } from './quantities.js';
import type { Sentence } from './sentence.js';
import type { FieldSurvey } from './survey.js';

const orderings: Ordering[] = ['>', '<', '>=', '<='];
const inWords: Record<Ordering, string> = { '>': 'over', '<': 'under', '>=': 'at least', '<=': 'at most' };

/** The comparison that a sign or a word nearby hints at. */
function hintAt(sentence: Sentence, span: Span): Ordering | undefined {
  const sign = /([<>]=?)\W{0,3}$/.exec(sentence.text.slice(0, span.start))?.[1];
  const cues: string[] = sign ? [sign] : cuesAround(sentence.words, span, 3);
  return cues.find((cue): cue is Ordering => cue in inWords);
}

/** Without a hint each is as likely. With one, it is still open whether the bound itself is in. */
function bounds(hint: Ordering | undefined): [Ordering, number][] {
  if (!hint) return orderings.map((ordering, rank) => [ordering, 0.5 - rank / 100]);
  return orderings.filter((one) => one[0] === hint[0]).map((one) => [one, one === hint ? 0.8 : 0.74]);
}

/** How likely two values are the ends of a range. */
function rangeScore({ text, words }: Sentence, a: Span, b: Span): number {
  if (b.start < a.end) return 0;
  if (/^\s*(-|–|—|\.\.+|…)\s*$/.test(text.slice(a.end, b.start))) return 1;
  const between = words.filter(({ start, end }) => start >= a.end && end <= b.start);
  if (between.length > 3 || between.some((word) => /\d/.test(word.text))) return 0;
  const isRange = (cues: string[]): boolean => cues.includes('range');
  const around = isRange(cuesAround(words, { start: a.start, end: b.end }, 1)) && between.length > 0;
  return between.some((word) => isRange(cuesOf(word.text))) ? 1 : around ? 0.97 : 0.55;
}

function pairsOf<T>(list: readonly T[]): [T, T][] {
  return list.flatMap((a, index) => list.slice(index + 1, index + 4).map((b): [T, T] => [a, b]));
}

export function numberClues(sentence: Sentence, amounts: Amount[], field: FieldSurvey, isKey: boolean): Clue[] {
  const { column, numbers, held } = field;
  const name = nameText(column.name);
  const isNamed = sentence.placeOf(column) !== null;
  // Any small number is some row's key, but a large one hardly by chance.
  const bonus = (isNamed ? 0.15 : 0) + (isKey ? ((numbers.least ?? 0) > 100 ? 0.04 : -0.04) : 0);
  const singles = amounts.flatMap((amount): Clue[] => {
    const { digits } = amount;
    if (!numbers.meets(Number(digits), Number(digits))) return [];
    const hint = hintAt(sentence, amount);
    const compared = bounds(hint).map(([ordering, score]) => ({
      condition: `${name} ${ordering} ${digits}`,
      label: `${column.name} is ${inWords[ordering]} ${digits}`,
      spans: [amount],
      score: score + bonus - (hint || !isKey ? 0 : 0.1),
    }));
    if (!held.has(Number(digits))) return compared;
    const score = (hint ? 0.5 : isKey ? 0.8 : 0.62) + bonus;
    return [equalsClue(column, { decimal: digits }, [amount], score), ...compared];
  });
  const ranges = pairsOf(amounts).flatMap(([a, b]): Clue[] => {
    const [from, to, score] = [Number(a.digits), Number(b.digits), rangeScore(sentence, a, b)];
    if (score === 0 || from >= to || !numbers.meets(from, to)) return [];
    const isInside = numbers.meets(from, from) && numbers.meets(to, to);
    const [condition, label] = [`${name} between ${a.digits} and ${b.digits}`, `${a.digits} to ${b.digits}`];
    return [
      { condition, label: `${column.name} is ${label}`, spans: [a, b], score: score + bonus - (isInside ? 0 : 0.1) },
    ];
  });
  return [...singles, ...ranges];
}

/** Between two keys that are text, such as "M-110 to M-120". */
export function keyRanges(sentence: Sentence, keys: Clue[]): Clue[] {
  const named = keys.flatMap(({ equals, spans: [span], score }) =>
    equals && span && score >= 1 ? { ...equals, span } : [],
  );
  return pairsOf(named.sort((a, b) => a.span.start - b.span.start)).flatMap(([a, b]) => {
    const score = rangeScore(sentence, a.span, b.span);
    if (score === 0) return [];
    const { column } = a;
    return {
      condition: `${nameText(column.name)} between ${valueText(column, a.value)} and ${valueText(column, b.value)}`,
      label: `${column.name} is ${toText(a.value)} to ${toText(b.value)}`,
      spans: [a.span, b.span],
      score: score + 0.15,
    };
  });
}

export function dateClues(sentence: Sentence, { column, days }: FieldSurvey): Clue[] {
  if (!days.least || !days.greatest) return [];
  const [first, last] = [Number.parseInt(days.least, 10), Number.parseInt(days.greatest, 10)];
  const periods = periodsIn(sentence, first < last ? [last, last - 1] : [last]);
  const bonus = sentence.placeOf(column) ? 0.1 : 0;
  const bound = (sign: '<' | '>=', day: string, spans: Span[], score: number): Clue => ({
    condition: `${nameText(column.name)} ${sign} '${day}'`,
    label: `${column.name} is ${sign === '<' ? `before ${day}` : `${day} or later`}`,
    spans,
    score,
  });
  const within = (a: Period, b: Period, score: number): Clue => {
    const lastDay = new Date(Date.parse(b.before) - 1).toISOString().slice(0, 10);
    const both = joined([bound('>=', a.from, [a], 0), bound('<', b.before, [b], 0)], 'and', score + bonus);
    return { ...both, label: `${column.name} is ${a.from}${lastDay === a.from ? '' : ` to ${lastDay}`}` };
  };
  const singles = periods.flatMap((period) => {
    const hint = hintAt(sentence, period);
    const weight = period.isVague ? 0 : 0.15;
    const compared = bounds(hint).map(([ordering, score]) => {
      const day = ordering === '<' || ordering === '>=' ? period.from : period.before;
      return bound(ordering[0] === '<' ? '<' : '>=', day, [period], score + bonus + weight);
    });
    return days.meets(period.from, period.before)
      ? [within(period, period, hint ? 0.5 : 0.64 + weight), ...compared]
      : [];
  });
  const ranges = pairsOf(periods).flatMap(([a, b]) => {
    const score = overlap(a, b) || a.from >= b.from ? 0 : rangeScore(sentence, a, b);
    return score > 0 && days.meets(a.from, b.before) ? within(a, b, score + 0.05) : [];
  });
  return [...singles, ...ranges];
}
