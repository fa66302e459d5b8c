import type { Column } from '../../column.js';
import { likeness, type Span, type Word, wordsIn } from '../spelling.js';
import { type Cue, cuesOf } from './cues.js';

/** Bounds the work for each value of the selection. */
const longestText = 1000;

/** A message, as words. */
export class Sentence {
  readonly text: string;
  readonly words: Word[];
  private readonly cues: Set<Cue>;
  private readonly fields = new Map<string, Span | null>();

  constructor(message: string) {
    // Half of a number would be another number.
    this.text = message.length > longestText ? message.slice(0, longestText).replace(/\S*$/, '') : message;
    this.words = wordsIn(this.text);
    this.cues = new Set(this.words.flatMap(({ text }) => cuesOf(text)));
  }

  has(cue: Cue): boolean {
    return this.cues.has(cue);
  }

  /** Where it names a field, by any word of that field's name. */
  placeOf({ name }: Pick<Column, 'name'>): Span | null {
    if (!this.fields.has(name)) this.fields.set(name, this.find(name));
    return this.fields.get(name) ?? null;
  }

  private find(name: string): Span | null {
    const all = wordsIn(name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')).map(({ text }) => text);
    const parts = [all.join(''), ...all.filter((part) => part.length > 2)];
    // "e-mail" is two words.
    const pairs = this.words.flatMap(({ text, start, end }, index) => {
      const next = this.words[index + 1];
      return next?.start === end + 1 && text.length === 1 ? { text: text + next.text, start, end: next.end } : [];
    });
    const said = [...this.words, ...pairs];
    return said.find(({ text }) => parts.some((part) => likeness(text, part) > 0.8)) ?? null;
  }
}
