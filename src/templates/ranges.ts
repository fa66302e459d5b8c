import { type RangeToken, Tokenizer, toValue } from 'liquidjs';
import { badInput } from '../domain/errors.js';
import { spend, stepsPerElement } from './budget.js';

/** A filter that templates cannot name themselves. */
export const rangeFilter = 'range';

/** Liquid's own range counts on for ever past 2^53. This turns `(a..b)` into `a | range: b`. */
export function rewireRange(token: RangeToken): void {
  const { kind, initial, filters } = new Tokenizer(`0 | ${rangeFilter}: 0`).readFilteredValue();
  initial.postfix[0] = token.lhs;
  for (const filter of filters) filter.args = [token.rhs];
  Object.assign(token, { kind, initial, filters });
}

export function range(from: unknown, to: unknown): number[] {
  const [first, last] = [Math.trunc(toValue(from)), Math.trunc(toValue(to))];
  if (!(first <= last)) return [];
  if (!Number.isSafeInteger(first) || !Number.isSafeInteger(last)) throw badInput('this range is too large');
  spend((last - first + 1) * stepsPerElement);
  return new Array<number>(last - first + 1).fill(first).map((start, index) => start + index);
}
