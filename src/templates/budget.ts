// Work is counted in steps, not by the clock: a busy or frozen worker must get the result that the preview got.
import { badInput } from '../domain/errors.js';
import { limits } from '../domain/limits.js';

const maxSteps = 2_000_000;
const stepsBetweenPauses = 100_000;
const maxTextLength = 4 * limits.itemBytes;

export const stepsPerElement: number = 1 / 4;
export const stepsPerCharacter: number = 1 / 32;

/** Rendering is synchronous, so there is one count at a time. */
let stepsLeft = Number.POSITIVE_INFINITY;
let stepsTaken = 0;

/** All templates that `work` renders share one budget. */
export function withBudget<T>(work: () => T): T {
  if (stepsLeft !== Number.POSITIVE_INFINITY) return work();
  stepsLeft = maxSteps;
  try {
    return work();
  } finally {
    stepsTaken += maxSteps - Math.max(0, stepsLeft);
    stepsLeft = Number.POSITIVE_INFINITY;
  }
}

/** Maps a page of items, and lets the rest of the process run in between if their templates are slow. */
export async function mapWithPauses<T, R>(
  items: readonly T[],
  render: (item: T) => R,
  pause: () => Promise<unknown>,
): Promise<R[]> {
  const results: R[] = [];
  let paused = stepsTaken;
  for (const item of items) {
    results.push(render(item));
    if (stepsTaken - paused < stepsBetweenPauses) continue;
    await pause();
    paused = stepsTaken;
  }
  return results;
}

export function isOverBudget(): boolean {
  return stepsLeft < 0;
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (isOverBudget()) throw badInput('the templates of one item are over the limit of 2 million steps');
}

export function spendOnText(length: number): void {
  checkLength(length);
  spend(length * stepsPerCharacter);
}

export function checkLength(length: number): void {
  if (length > maxTextLength) throw badInput('a text in a template is over the limit of 4 MB');
}

/** At worst, a search compares all of `part` at each place in `whole`. */
export function spendOnSearch(whole: string, part: string): void {
  spend((Math.max(0, whole.length - part.length) * part.length) / 1024);
}
