import type { Column } from '../../column.js';
import { nameText, quoteText } from '../../condition/text.js';
import { fold, isDigits, likeness, type Span, type Word, wordsIn } from '../spelling.js';
import { type Clue, equalsClue } from './clue.js';
import { cuesOf } from './cues.js';
import type { Sentence } from './sentence.js';

interface Match extends Span {
  score: number;
  /** The part of the value that the message has. */
  part: string;
}

interface Find extends Match {
  value: string;
  /** Other values have the same part. */
  isShared: boolean;
  items: number;
}

/** These keep memory flat. Past `mostKnown` values, a field's further ones are found only if a word begins alike. */
const mostKnown = 2000;
const mostFinds = 200;
const longestValue = 200;

/** Looks through the text values of one field for those that a sentence names, wholly or in part. */
export class ValueFinder {
  private readonly known = new Map<string, Find | null>();
  private finds = new Map<string, Find>();

  constructor(
    private readonly column: Column,
    private readonly matcher: Matcher,
  ) {}

  see(value: string): void {
    if (value.length > longestValue) return;
    let find = this.known.get(value);
    if (find === undefined) {
      const hasRoom = this.known.size < mostKnown;
      find = hasRoom || this.matcher.mayMatch(value) ? this.look(value) : null;
      if (hasRoom) this.known.set(value, find);
    }
    if (find) find.items += 1;
  }

  /** What all `total` items hold tells none apart. */
  clues(total: number, isNamed: boolean): Clue[] {
    const { column } = this;
    return [...this.finds.values()]
      .filter(({ items }) => items < total)
      .map(({ start, end, value, part, isShared, score: bare }) => {
        const [spans, score] = [[{ start, end }], isNamed ? Math.max(bare + 0.05, 0.7) : bare];
        if (!isShared) return equalsClue(column, value, spans, score);
        const pattern = quoteText(`%${part.replace(/[%_!]/g, '!$&')}%`) + (/[%_!]/.test(part) ? " escape '!'" : '');
        const condition = `${nameText(column.name)} like ${pattern}`;
        return { condition, label: `${column.name} contains ${part}`, spans, score };
      });
  }

  private look(value: string): Find | null {
    const match = this.matcher.match(value);
    if (!match) return null;
    const name = `${match.part === value ? '=' : '~'}${match.part}`;
    const find = this.finds.get(name) ?? { ...match, value, isShared: false, items: 0 };
    find.isShared ||= find.value !== value;
    this.finds.set(name, find);
    if (this.finds.size > 2 * mostFinds) {
      this.finds = new Map([...this.finds].sort(([, a], [, b]) => b.score - a.score).slice(0, mostFinds));
    }
    return find;
  }
}

interface Pair {
  said: Word;
  known: Word;
  likeness: number;
}

/** Lines the words of a value up with those of a sentence. */
export class Matcher {
  private readonly beginnings: RegExp;
  /** For each word of the sentence, whether it has a meaning of its own, such as "only" or the table's name. */
  private readonly isCommon: boolean[];
  private readonly likenesses = new Map<string, number[] | null>();

  constructor(
    private readonly sentence: Sentence,
    names: readonly string[],
  ) {
    const nouns = names.flatMap(wordsIn);
    this.isCommon = sentence.words.map(
      ({ text }) => cuesOf(text).length > 0 || nouns.some((noun) => likeness(text, noun.text) > 0.85),
    );
    const beginnings = sentence.words.flatMap(({ text }) => {
      if (isDigits(text)) return `(?<!\\d)${text}(?!\\d)`;
      const [start] = /^[\p{L}\p{M}]{1,4}/u.exec(text) ?? [];
      return !start || /^[a-z]{1,2}$/.test(text) ? [] : `(?<![a-z])${start}${text.length < 4 ? '(?![a-z])' : ''}`;
    });
    this.beginnings = new RegExp(beginnings.join('|') || '$^');
  }

  mayMatch(value: string): boolean {
    return this.beginnings.test(fold(value));
  }

  match(value: string): Match | null {
    const words = wordsIn(value);
    let best: Match | null = null;
    for (const [from, word] of words.entries()) {
      for (const [at, alike] of this.likenessesOf(word.text)?.entries() ?? []) {
        const match = alike > 0 ? this.judge(value, words, this.pairsFrom(words.slice(from), at)) : null;
        if (match && match.score > (best?.score ?? 0)) best = match;
      }
    }
    return best;
  }

  /** The sentence may have one more word between two, as "and" for "&". */
  private pairsFrom(words: Word[], first: number): Pair[] {
    const pairs: Pair[] = [];
    let at = first;
    for (const known of words) {
      const alike = this.likenessesOf(known.text);
      if (!alike?.[at] && !isDigits(known.text)) at += 1;
      const [said, likeness] = [this.sentence.words[at], alike?.[at]];
      if (!said || !likeness) break;
      pairs.push({ said, known, likeness });
      at += 1;
    }
    return pairs;
  }

  private judge(value: string, words: Word[], pairs: Pair[]): Match | null {
    const [first, last] = [pairs[0], pairs.at(-1)];
    if (!first || !last) return null;
    const span = { start: first.said.start, end: last.said.end };
    const length = sum(pairs, ({ known }) => known.text.length);
    const alike = sum(pairs, ({ known, likeness }) => known.text.length * likeness) / length;
    // "DE" is a country, and "de" only a word.
    const isSlight = length < 3 && /^[a-z]+$/.test(this.sentence.text.slice(span.start, span.end));
    if (pairs.length === words.length) return { ...span, part: value, score: isSlight ? 0.5 : alike };
    const isTelling = ({ said }: Pair): boolean =>
      !isDigits(said.text) && !this.isCommon[this.sentence.words.indexOf(said)];
    const letters = sum(pairs.filter(isTelling), ({ known }) => known.text.length);
    if (letters < 3) return null;
    const share = length / sum(words, ({ text }) => text.length);
    const score = alike * (letters > 3 ? 0.76 + 0.12 * share : 0.6);
    return { ...span, part: value.slice(first.known.start, last.known.end), score };
  }

  /** To each word of the sentence. Null if it is like none. */
  private likenessesOf(known: string): number[] | null {
    if (isDigits(known) && !this.sentence.text.includes(known)) return null;
    let found = this.likenesses.get(known);
    if (found === undefined) {
      const all = this.sentence.words.map(({ text }, at) =>
        this.isCommon[at] ? Number(text === known) : likeness(text, known),
      );
      found = all.some(Boolean) ? all : null;
      if (this.likenesses.size > 10 * mostKnown) this.likenesses.clear();
      this.likenesses.set(known, found);
    }
    return found;
  }
}

function sum<T>(list: readonly T[], amount: (member: T) => number): number {
  return list.reduce((total, member) => total + amount(member), 0);
}
