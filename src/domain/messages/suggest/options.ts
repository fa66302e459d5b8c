import { type Condition, matches, parseCondition } from '../../condition/index.js';
import type { Correction } from '../../run/correction.js';
import type { Suggestion } from '../../run/suggestion.js';
import { shorten } from '../../words.js';
import { readMessage } from '../read-message.js';
import { withPlainNumbers } from '../rewrite.js';
import type { Selection } from '../selection.js';

/** A suggestion that is not counted yet. */
export interface Option extends Omit<Suggestion, 'items'> {
  /** Its count, where that needs no look at the items. */
  items?: number;
  /** Set for a guess. One that changes nothing, leaves nothing, or does what a better one does is not offered. */
  score?: number;
  /** It is right only if it counts just this many items. */
  exactly?: number;
}

const mostSuggestions = 4;
/** A status has room for four of these, and a cut text would mean something else. */
const mostBytes = 1500;
const longestLabel = 200;

/** Which items meet a condition. Two sets with the same size and checksum are taken to be the same. */
class Tally {
  items = 0;
  checksum = 0;

  constructor(readonly condition: Condition | null) {}
}

/** The first four options that the run can take, each with its exact count. */
export async function counted(options: readonly Option[], selection: Selection): Promise<Suggestion[]> {
  // Each is tested against every item, and the first few are mostly enough.
  const few = options.slice(0, mostSuggestions + 2);
  const first = await countedAtOnce(few, selection);
  return first.length === mostSuggestions || few.length === options.length ? first : countedAtOnce(options, selection);
}

async function countedAtOnce(options: readonly Option[], selection: Selection): Promise<Suggestion[]> {
  const all = new Tally(null);
  const tallies = new Map<string | undefined, Tally>([[undefined, all]]);
  const readable = options.flatMap((option) => {
    const text = withPlainNumbers(option.text);
    const correction = correctionIn(text, selection);
    if (!correction && option.items === undefined) return [];
    const { exclude, only, include, where } = correction ?? {};
    const condition = exclude ?? only ?? include ?? where;
    const tally =
      tallies.get(condition) ?? new Tally(parseCondition(condition ?? '', selection.columns, selection.params));
    tallies.set(condition, tally);
    return { ...option, text, correction, tally };
  });
  if (readable.some(({ items }) => items === undefined)) await count([...tallies.values()], selection);

  const suggestions = new Map<string, Suggestion>();
  for (const { text, label, correction, tally, ...option } of readable) {
    const widens = tally.condition && (correction?.include ?? correction?.where);
    const items = option.items ?? (widens ? await selection.countInSource(tally.condition) : tally.items);
    const isGuess = option.score !== undefined && tally !== all;
    if (items === null || items !== (option.exactly ?? items) || (isGuess && [0, all.items].includes(items))) continue;
    const leftOut = correction?.only ? [all.items - items, all.checksum - tally.checksum] : [items, tally.checksum];
    const effect = isGuess ? [text.startsWith('instead'), ...leftOut].join() : text;
    if (!suggestions.has(effect)) suggestions.set(effect, { text, label: shorten(label, longestLabel), items });
  }
  return [...suggestions.values()].slice(0, mostSuggestions);
}

/** It is read as it will be when it comes back as a message. */
function correctionIn(text: string, selection: Selection): Correction | null {
  if (new TextEncoder().encode(JSON.stringify(text)).length > mostBytes) return null;
  const reading = readMessage(text, selection);
  return reading.kind === 'correction' && selection.fits(reading.correction) ? reading.correction : null;
}

async function count(tallies: Tally[], selection: Selection): Promise<void> {
  let position = 0;
  for await (const items of selection.pages()) {
    for (const { row, wanted } of items) {
      if (!wanted) continue;
      position += 1;
      const mark = Math.imul(position ^ (position << 13), position * 40_503 + 0x9e37_79b1) >>> 8;
      for (const tally of tallies) {
        if (tally.condition && !matches(tally.condition, row)) continue;
        tally.items += 1;
        tally.checksum += mark;
      }
    }
  }
}
