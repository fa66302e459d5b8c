import type { Correction } from '../../run/correction.js';
import { isQuestion } from '../remarks.js';
import { supersedes } from '../replacing.js';
import type { Selection } from '../selection.js';
import { type Clue, likely } from './clue.js';
import { breakdownClues, byScore, cluesIn, combinations, statesIn } from './clues.js';
import { newValues } from './new-values.js';
import type { Option } from './options.js';
import { amountsIn } from './quantities.js';
import { Sentence } from './sentence.js';
import { survey } from './survey.js';

type Guess = Option & { score: number };

const labels = { exclude: 'Leave out', only: 'Keep only', undo: 'Undo' };
type Verb = keyof typeof labels;

/** Each is tested against every item. */
const mostConditions = 10;
/** The other polarity ranks below a close rival of the same, and above a weak one. */
const otherPolarity = 0.87;

/**
 * What a message may mean, best first, from the values, keys, numbers and fields that it names. Nothing here needs its
 * grammar, since both polarities are offered. `open` is the writer's last correction that is not accepted yet.
 */
export async function guess(text: string, selection: Selection, open?: Correction): Promise<Option[]> {
  const sentence = new Sentence(text);
  const amounts = amountsIn(sentence);
  const numbers = amounts.map(({ digits }) => Number(digits));
  const found = await survey(selection, sentence, { numbers, states: statesIn(sentence.words, selection) });
  const clues = cluesIn(sentence, amounts, selection, found);
  const retracts = open !== undefined && sentence.has('instead');
  const leaveOut = sentence.words[0]?.text === 'undo' && selection.live > 0 ? 'undo' : 'exclude';
  const keeps = sentence.has('only') || (retracts && open.only !== undefined);
  const [first, second]: [Verb, Verb] = keeps ? ['only', leaveOut] : [leaveOut, 'only'];

  const conditions = byScore([...combinations(clues), ...clues]).slice(0, mostConditions);
  const guesses = byScore<Guess>([
    ...conditions.flatMap((clue) => [optionFor(first, clue, 1), optionFor(second, clue, otherPolarity)]),
    ...newValues(sentence, amounts, clues, selection),
  ]);
  const [best] = conditions;
  // However many rivals it has, the best is offered both ways.
  const opposite = guesses.findIndex((one) => one.text === `${second} ${best?.condition}`);
  if (opposite > 2 && (best?.score ?? 0) >= likely) guesses.splice(2, 0, ...guesses.splice(opposite, 1));
  if (best && retracts && !supersedes({ [first]: best.condition }, open, selection)) {
    guesses.unshift(instead(optionFor(first, best, 1)));
  }
  // A question gets the progress, and after a correction a list of others would only distract.
  if (hasLead(guesses) || open || isQuestion(text)) return guesses;
  const breakdown = breakdownClues(sentence, found).slice(0, 6);
  return [...guesses, ...breakdown.map((clue) => optionFor(first, clue, 1))];
}

/** Whether some option rests on more than a faint likeness. */
export function hasLead(options: readonly Option[]): boolean {
  return options.some(({ score = 1 }) => score >= likely);
}

function optionFor(verb: Verb, { condition, label, score, exactly }: Clue, weight: number): Guess {
  return { text: `${verb} ${condition}`, label: `${labels[verb]} where ${label}`, score: score * weight, exactly };
}

export function instead<T extends Option>(option: T): T {
  return { ...option, text: `instead ${option.text}`, label: `${option.label}, in place of the last correction` };
}
