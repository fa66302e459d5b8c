import { effects } from './effects/scenario.js';
import { rows } from './rows/scenario.js';
import type { Scenario } from './scenario.js';
import { wholeRows } from './whole-rows/scenario.js';

const scenarios: Scenario[] = [rows, wholeRows, effects];

/** The one that `HOLDPOINT_SCENARIO` names, or else all. */
export function scenariosToPlay(): Scenario[] {
  const wanted = process.env.HOLDPOINT_SCENARIO;
  const named = scenarios.filter(({ name }) => !wanted || name === wanted);
  if (named.length > 0) return named;
  throw new Error(`HOLDPOINT_SCENARIO must be ${scenarios.map(({ name }) => name).join(' or ')}, not "${wanted}".`);
}

/** The seed in `HOLDPOINT_SEED`, or else `HOLDPOINT_SEEDS`: the first so many, or a range such as 501-1000. */
export function seedsToPlay(byDefault: number): number[] {
  const seed = wholeNumber('HOLDPOINT_SEED');
  if (seed !== null) return [seed];
  const text = process.env.HOLDPOINT_SEEDS || String(byDefault);
  const [, first = 1, last = 0] = /^(?:([1-9]\d{0,6})-)?(\d{1,7})$/.exec(text) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (length < 1)
    throw new Error(`HOLDPOINT_SEEDS must be a number above 0 or a range such as 501-1000, not "${text}".`);
  return Array.from({ length }, (_, index) => Number(first) + index);
}

export function wholeNumber(name: string): number | null {
  const text = process.env[name];
  if (!text) return null;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`${name} must be a whole number above 0, not "${text}".`);
  return Number(text);
}
