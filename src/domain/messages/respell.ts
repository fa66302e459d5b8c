import { type Condition, matches, parseCondition } from '../condition/index.js';
import { quoteText } from '../condition/text.js';
import type { InTest } from '../condition/tree.js';
import { fieldOf } from '../value.js';
import { rewritten } from './rewrite.js';
import type { Selection } from './selection.js';
import { fold, likeness } from './spelling.js';

export interface Respelling {
  condition: string;
  /** The values that no item holds. */
  missing: string[];
  /** It names other values too, which some item holds. */
  hitsSome: boolean;
}

interface Sought {
  text: string;
  folded: string;
  test: InTest;
  nearest?: { value: string; likeness: number };
}

const mostSought = 20;
const mostCompared = 2000;

/** The condition with the selection's own spelling for each text that no item holds. Null if there is none to offer. */
export async function respelled(text: string, selection: Selection): Promise<Respelling | null> {
  const all = soughtIn(parseCondition(text, selection.columns, selection.params));
  if (all.length === 0 || all.length > mostSought) return null;
  let missing = all;
  const compared = new Set<string>();
  for await (const items of selection.pages()) {
    missing = missing.filter(({ test }) => !items.some(({ row }) => matches(test, row)));
    if (missing.length === 0) return null;
    for (const [index, sought] of all.entries()) {
      for (const { row } of missing.includes(sought) ? items : []) {
        const value = fieldOf(row, sought.test.field.name);
        if (typeof value !== 'string' || compared.has(`${index} ${value}`)) continue;
        if (compared.size < mostCompared) compared.add(`${index} ${value}`);
        compare(sought, value);
      }
    }
  }
  // A list that has both spellings is meant as it is.
  const known = missing.filter(({ nearest }) => nearest && !all.some((other) => other.text === nearest.value));
  const condition = rewritten(text, ({ type, value }) => {
    const nearest = type === 'text' ? known.find((sought) => sought.text === value)?.nearest : undefined;
    return nearest && quoteText(nearest.value);
  });
  if (condition === text) return null;
  return { condition, missing: known.map((sought) => sought.text), hitsSome: missing.length < all.length };
}

function soughtIn(condition: Condition): Sought[] {
  if ('parts' in condition) return condition.parts.flatMap(soughtIn);
  if (condition.op !== 'in' || condition.field.path || !['text', 'any', 'other'].includes(condition.field.kind))
    return [];
  return condition.values.flatMap((literal) => {
    const { text } = literal;
    return text ? { text, folded: spelling(text), test: { ...condition, negated: false, values: [literal] } } : [];
  });
}

function compare(sought: Sought, value: string): void {
  const folded = spelling(value);
  // One digit makes another key, not a typo.
  const alike = /\d/.test(sought.folded) ? Number(folded === sought.folded) : likeness(sought.folded, folded);
  if (alike > (sought.nearest?.likeness ?? 0.7)) sought.nearest = { value, likeness: alike };
}

function spelling(text: string): string {
  return fold(text).replace(/[\s_-]/g, '');
}
