import { equalsText, nameText } from '../../condition/text.js';
import type { ItemState } from '../../run/item.js';
import { fieldOf } from '../../value.js';
import type { Selection } from '../selection.js';
import { fold, overlap, type Word } from '../spelling.js';
import { type Clue, equalsClue, joined, likely, listClue } from './clue.js';
import { dateClues, keyRanges, numberClues } from './comparisons.js';
import { cuesOf } from './cues.js';
import type { Amount } from './quantities.js';
import type { Sentence } from './sentence.js';
import type { FieldSurvey, StateSurvey, Survey } from './survey.js';

/** The states of an item that are also everyday values of a field. */
const stateWords: ItemState[] = ['done', 'failed', 'pending', 'skipped'];

/** The states that a sentence names, and that tell some of the run's items from the others. */
export function statesIn(words: readonly Word[], { counts, approved }: Selection): ItemState[] {
  return stateWords.filter(
    (state) => counts[state] > 0 && (approved || state !== 'pending') && words.some(({ text }) => text === state),
  );
}

/** Every condition that some of the sentence's words may stand for, the likeliest first. */
export function cluesIn(sentence: Sentence, amounts: Amount[], selection: Selection, survey: Survey): Clue[] {
  const ofFields = survey.fields.flatMap((field) => {
    const { column } = field;
    const isKey = selection.key.includes(column.name);
    const texts = field.texts.clues(survey.total, sentence.placeOf(column) !== null);
    const values = [...texts, ...numberClues(sentence, amounts, field, isKey)];
    return [
      ...values,
      ...listsOf(values),
      ...(isKey ? keyRanges(sentence, texts) : []),
      ...dateClues(sentence, field),
      ...flagClues(sentence, field),
      ...emptyClues(sentence, field),
    ];
  });
  const ofStates = [...survey.states].flatMap(([state, found]) => stateClues(sentence, selection, state, found));
  return byScore([...ofFields, ...ofStates]);
}

export function byScore<T extends { score: number }>(list: readonly T[]): T[] {
  return list.toSorted((a, b) => b.score - a.score);
}

export function collide(a: Clue, b: Clue): boolean {
  return a.spans.some((span) => b.spans.some((other) => overlap(span, other)));
}

/** A faint likeness beside a clear one is mostly chance, as "bitte" for Butte, and must not widen the first suggestion. */
function isOnPar(best: number, score: number): boolean {
  return best - score <= 0.15;
}

/** Several values of one field. Of those for the same words only the best count, such as both 'low' and 'Low'. */
function listsOf(clues: Clue[]): Clue[] {
  const equalities = clues.filter(({ equals, score }) => equals && score > 0.6);
  const width = ({ spans: [span] }: Clue): number => (span ? span.end - span.start : 0);
  const beats = (a: Clue, b: Clue): boolean => a.score > b.score || (a.score === b.score && width(a) > width(b));
  const members = equalities
    .filter((clue) => !equalities.some((other) => collide(other, clue) && beats(other, clue)))
    .sort((a, b) => (a.spans[0]?.start ?? 0) - (b.spans[0]?.start ?? 0));
  const column = members[0]?.equals?.column;
  if (!column || members.length < 2) return [];
  const values = members.flatMap(({ equals }) => equals?.value ?? []);
  const scores = members.map((member) => member.score);
  const best = Math.max(...scores);
  const score = best + (isOnPar(best, Math.min(...scores)) ? 0.05 : -0.02);
  return [
    listClue(
      column,
      values,
      members.flatMap(({ spans }) => spans),
      score,
    ),
  ];
}

/** "The urgent ones" names a field that is true or false. */
function flagClues(sentence: Sentence, { column, tally }: FieldSurvey): Clue[] {
  const place = sentence.placeOf(column);
  const values = [...(tally?.keys() ?? [])];
  const isFlag = values.length > 0 && values.every((value) => typeof value === 'boolean' || value === 0 || value === 1);
  return place && isFlag ? [equalsClue(column, typeof values[0] === 'boolean' ? true : 1, [place], 0.8)] : [];
}

function emptyClues(sentence: Sentence, { column, nulls, blanks }: FieldSurvey): Clue[] {
  const place = sentence.placeOf(column);
  const tests = [nulls > 0 && equalsText(column, null), blanks > 0 && equalsText(column, '')].filter(Boolean);
  if (tests.length === 0 || !(place || sentence.has('empty'))) return [];
  const score = !place ? 0.55 : sentence.has('empty') ? 0.95 : sentence.has('without') ? 0.8 : 0.6;
  const label = `${column.name} is empty`;
  return [{ condition: tests.join(' or '), label, spans: place ? [place] : [], score, isEither: tests.length > 1 }];
}

/** A condition reads rows, not states, so it names these items by their keys. */
function stateClues(sentence: Sentence, selection: Selection, state: ItemState, found: StateSurvey): Clue[] {
  const { items, rows, keys } = found;
  const columns = selection.columns.filter(({ name }) => selection.key.includes(name));
  const [only] = columns.length === 1 ? columns : [];
  const equalities = rows.map((row) => columns.map((column) => equalsText(column, fieldOf(row, column.name))));
  const values = rows.flatMap((row) => (only && fieldOf(row, only.name)) ?? []);
  const list = only ? listClue(only, values, [], 0).condition : equalities.map((all) => all.join(' and ')).join(' or ');
  const range = only && keys.least !== undefined && `${nameText(only.name)} between ${keys.least} and ${keys.greatest}`;
  const condition = rows.length === items ? list : range;
  if (!condition || items === 0) return [];
  const spans = sentence.words.filter(({ text }) => text === state);
  return [{ condition, label: `this run's item is ${state}`, spans, score: 0.99, exactly: items, isEither: !only }];
}

/** The clues together, in case the sentence means several things at once. */
export function combinations(clues: Clue[]): Clue[] {
  const strong = clues.filter(({ score, exactly }) => score >= likely && exactly === undefined);
  const parts: Clue[] = [];
  for (const clue of strong) if (parts.length < 4 && !parts.some((part) => collide(part, clue))) parts.push(clue);
  const [best, second] = parts;
  if (!best || !second) return [];
  const score = best.score + (second.score >= 0.75 && isOnPar(best.score, second.score) ? 0.1 : -0.02);
  // A bound may be in or out, and a value may stand in two fields.
  const variants = strong
    .filter((clue) => !parts.includes(clue) && parts.filter((part) => collide(part, clue)).length === 1)
    .filter((clue) => parts.some((part) => collide(part, clue) && part.spans.length === clue.spans.length))
    .slice(0, 1)
    .map((clue) => parts.map((part) => (collide(part, clue) ? clue : part)));
  return [
    joined(parts, 'and', score),
    joined(parts, 'or', score - 0.04),
    ...variants.map((variant) => joined(variant, 'and', score - 0.06)),
  ];
}

/** The values of the fields that have few, for a sentence that names none. */
export function breakdownClues(sentence: Sentence, { fields, total }: Survey): Clue[] {
  const rank = ({ column, tally }: FieldSurvey): number =>
    sentence.placeOf(column) ? 0 : cuesOf(fold(column.name)).includes('status') ? 1 : (tally?.size ?? 0);
  return fields
    .filter(({ tally }) => tally && tally.size > 1 && tally.size < Math.max(total, 3))
    .sort((a, b) => rank(a) - rank(b))
    .flatMap(({ column, tally }) =>
      [...(tally ?? [])].sort(([, a], [, b]) => a - b).map(([value]) => equalsClue(column, value, [], 0)),
    );
}
