import type { Column } from '../../column.js';
import type { ItemState } from '../../run/item.js';
import { fieldOf, type Row, toText, type Value } from '../../value.js';
import type { Selection } from '../selection.js';
import type { Sentence } from './sentence.js';
import { Matcher, ValueFinder } from './value-finder.js';

const mostTallied = 10;
const mostKeys = 100;
const isoDay = /^\d{4}-\d\d-\d\d(?:$|[T ]\d)/;

/** The least and the greatest of what it was shown. */
export class Extent<T extends number | string> {
  least: T | undefined;
  greatest: T | undefined;

  see(value: T): void {
    if (this.least === undefined || value < this.least) this.least = value;
    if (this.greatest === undefined || value > this.greatest) this.greatest = value;
  }

  meets(from: T, to: T): boolean {
    return this.least !== undefined && this.greatest !== undefined && from <= this.greatest && to >= this.least;
  }
}

/** What one field holds, as far as it bears on a sentence. */
export class FieldSurvey {
  nulls = 0;
  blanks = 0;
  readonly numbers = new Extent<number>();
  readonly days = new Extent<string>();
  /** Those of the sentence's numbers that it holds. */
  readonly held = new Set<number>();
  /** How often it holds each value. Null once there are many. */
  tally: Map<string | number | boolean, number> | null = new Map();
  readonly texts: ValueFinder;

  constructor(
    readonly column: Column,
    matcher: Matcher,
    private readonly sought: ReadonlySet<number>,
  ) {
    this.texts = new ValueFinder(column, matcher);
  }

  see(value: Value): void {
    if (value === null) this.nulls += 1;
    else if (value === '') this.blanks += 1;
    else if (typeof value !== 'object') this.seePlain(value);
    else if ('decimal' in value || 'float' in value) this.seeNumber(Number(toText(value)));
  }

  private seePlain(value: string | number | boolean): void {
    if (this.tally && this.tally.set(value, (this.tally.get(value) ?? 0) + 1).size > mostTallied) this.tally = null;
    if (typeof value === 'number') this.seeNumber(value);
    else if (typeof value === 'string' && value[4] === '-' && isoDay.test(value)) this.days.see(value);
    else if (typeof value === 'string') this.texts.see(value);
  }

  private seeNumber(number: number): void {
    if (!Number.isNaN(number)) this.numbers.see(number);
    if (this.sought.has(number)) this.held.add(number);
  }
}

/** The items that are in one state of the run. */
export interface StateSurvey {
  items: number;
  /** The first few. */
  rows: Row[];
  /** Of the key's first field. */
  keys: Extent<number>;
}

export interface Survey {
  /** How many items the run still wants. Only those are surveyed. */
  total: number;
  fields: FieldSurvey[];
  states: Map<ItemState, StateSurvey>;
}

/** Reads the selection once, in flat memory. */
export async function survey(
  selection: Selection,
  sentence: Sentence,
  sought: { numbers: number[]; states: ItemState[] },
): Promise<Survey> {
  const { columns, nouns, key } = selection;
  const matcher = new Matcher(sentence, [...nouns, ...columns.map(({ name }) => name)]);
  const numbers = new Set(sought.numbers);
  const fields = columns.map((column) => new FieldSurvey(column, matcher, numbers));
  const states: Survey['states'] = new Map(
    sought.states.map((state) => [state, { items: 0, rows: [], keys: new Extent() }]),
  );
  let total = 0;
  for await (const items of selection.pages()) {
    for (const { row, state, wanted } of items) {
      if (!wanted) continue;
      total += 1;
      for (const field of fields) field.see(fieldOf(row, field.column.name));
      const inState = states.get(state);
      if (!inState) continue;
      if (++inState.items <= mostKeys)
        inState.rows.push(Object.fromEntries(key.map((name) => [name, fieldOf(row, name)])));
      const first = fieldOf(row, key[0] ?? '');
      if (typeof first === 'number') inState.keys.see(first);
    }
  }
  return { total, fields, states };
}
