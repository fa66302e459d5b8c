import { matches, parseCondition } from '../../../src/domain/condition/index.js';
import { readMessage } from '../../../src/domain/messages/read-message.js';
import { remarkIn } from '../../../src/domain/messages/remarks.js';
import type { Selection } from '../../../src/domain/messages/selection.js';
import { guess } from '../../../src/domain/messages/suggest/guess.js';
import { counted } from '../../../src/domain/messages/suggest/options.js';
import { understand } from '../../../src/domain/messages/understand.js';
import type { Correction } from '../../../src/domain/run/correction.js';
import { type ItemState, noCounts } from '../../../src/domain/run/item.js';
import type { Sample } from './selections.js';

export function selectionOf(sample: Sample, stateOf: (index: number) => ItemState = () => 'pending'): Selection {
  const items = sample.rows.map((row, index) => ({
    row,
    state: stateOf(index),
    wanted: stateOf(index) !== 'excluded',
  }));
  const counts = noCounts();
  for (const { state } of items) counts[state] += 1;
  return {
    columns: sample.columns,
    params: {},
    nouns: [sample.table],
    key: sample.columns.slice(0, 1).map(({ name }) => name),
    set: sample.set,
    counts,
    live: counts.done,
    approved: true,
    async *pages() {
      for (let from = 0; from < items.length; from += 25) yield items.slice(from, from + 25);
    },
    fits: () => true,
    countInSource: async (condition) => sample.rows.filter((row) => matches(condition, row)).length,
  };
}

/** What a run without a model makes of a message. */
export async function answerTo(text: string, selection: Selection, open?: Correction) {
  if (remarkIn(text)) return { proposed: null, suggestions: [] };
  const reading = await understand(text, selection, open);
  const proposed = reading.kind === 'correction' ? reading.correction : null;
  const options = reading.options ?? (proposed ? [] : await guess(text, selection, open));
  return { proposed, suggestions: await counted(options, selection) };
}

export function correctionOf(command: string, selection: Selection): Correction {
  const reading = readMessage(command, selection);
  if (reading.kind !== 'correction') throw new Error(`${command} is no exact correction`);
  return reading.correction;
}

export function rowsMeeting(condition: string, { rows, columns }: Sample) {
  const parsed = parseCondition(condition, columns, {});
  return rows.filter((row) => matches(parsed, row));
}
