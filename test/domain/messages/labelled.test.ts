import { expect, test } from 'vitest';
import type { Correction } from '../../../src/domain/run/correction.js';
import { labelled } from './labelled.js';
import { answerTo, correctionOf, rowsMeeting, selectionOf } from './reading.js';
import { type Sample, samples } from './selections.js';

/** Two corrections are the same if they leave the same rows, and set the same values. */
function effectOf({ exclude, only, ...rest }: Correction, sample: Sample): string {
  const [leftOut, kept] = [exclude ? rowsMeeting(exclude, sample) : [], only ? rowsMeeting(only, sample) : sample.rows];
  return JSON.stringify([kept.filter((row) => !leftOut.includes(row)), rest]);
}

const outcomes = await Promise.all(
  Object.entries(labelled).flatMap(([language, messages]) =>
    messages.map(async ([text, meant], index) => {
      const sample: Sample = samples[language];
      const selection = selectionOf(sample);
      const { proposed, suggestions } = await answerTo(text, selection);
      const isMeant = (correction: Correction) =>
        meant !== null && effectOf(correction, sample) === effectOf(correctionOf(meant, selection), sample);
      const isRight = proposed
        ? isMeant(proposed)
        : suggestions.some((one) => isMeant(correctionOf(one.text, selection)));
      return { text, meant, sample, proposed, suggestions, isRight, isHeldOut: index % 3 === 2 };
    }),
  ),
);

test('no message is proposed wrongly', () => {
  expect(outcomes.length).toBeGreaterThanOrEqual(200);
  expect(outcomes.filter(({ proposed, isRight }) => proposed && !isRight).map(({ text }) => text)).toEqual([]);
});

// docs/corrections.md states these figures.
test.each([
  ['tuned on', false, 121, 124],
  ['held out', true, 59, 60],
])('the corrections that were %s are proposed right, or are one pick away', (_, heldOut, right, all) => {
  const part = outcomes.filter(({ meant, isHeldOut }) => meant !== null && isHeldOut === heldOut);
  expect([part.filter(({ isRight }) => isRight).length, part.length]).toEqual([right, all]);
});

test("each suggestion's text gives just that correction, and its count is exact", async () => {
  for (const { sample, suggestions } of outcomes) {
    expect(suggestions.length).toBeLessThanOrEqual(4);
    for (const { text, items } of suggestions) {
      const selection = selectionOf(sample);
      const correction = correctionOf(text, selection);
      expect(await answerTo(text, selection), text).toEqual({ proposed: correction, suggestions: [] });
      const condition = correction.exclude ?? correction.only;
      expect(items, text).toBe((condition ? rowsMeeting(condition, sample) : sample.rows).length);
    }
  }
});
