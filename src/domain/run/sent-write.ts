import { otherChanges, type RowIdentity } from '../rules/drift.js';
import { fieldOf, holds, pick, type Row, readsAlike, sameRow, storedIn } from '../value.js';
import { showValue } from '../words.js';
import { originalValues } from './images.js';
import { type Item, type Move, move, settled } from './item.js';
import { appliedIn, notUndone } from './kept-fields.js';
import { committed, failed, inferred, intentOf, notWritten } from './write.js';

// A target without transactions shows what it stores only after the write, and cannot fence an earlier attempt.

/** After this many unconfirmed writes of one item, a person should look. */
export const lateWritesBeforeBlock = 3;

/** Marks an intent with the time until which its write is waited for. */
export function withDeadline(step: Move, landsBy: number | undefined): Move {
  const { intent } = step.to;
  return intent && landsBy !== undefined ? { ...step, to: { ...step.to, intent: { ...intent, landsBy } } } : step;
}

export function unanswered(item: Item, cause: string): Move {
  return move(item, { ...item, detail: cause }, { event: 'no_answer' });
}

/** Settles a write that the target has taken, by what the row then holds. */
export function confirmed(item: Item, row: Row): Move {
  const { before, after } = intentOf(item);
  const stored = pick(row, Object.keys(after));
  const intent = { ...intentOf(item), after: stored, otherChanges: otherChanges(item, row, stored) };
  const ended = (step: Move, facts: Partial<Item>): Move => ({
    from: item,
    to: { ...step.to, ...facts },
    entry: { ...step.entry, ...(!holds(stored, after) && { after: stored }) },
  });
  const isUntouched = holds(stored, before);
  if (isUntouched && !readsAlike(stored, after)) {
    // The read may have come from a replica that lags.
    return ended(failed(item, `the server accepted the write, but ${departures(stored, after)}`), withLateWrite(item));
  }
  const left = item.goal ? [] : notUndone(item, stored);
  if (left.length > 0) {
    const cause = `the server would not keep the previous value: ${departures(stored, after)}`;
    return ended(failed(item, cause), { applied: appliedIn(item, left), stored, otherChanges: intent.otherChanges });
  }
  if (isUntouched && !item.applied) return move(item, settled(item, 'unchanged'));
  // Now it is known what the server makes of these values, and so what a late copy of the write would look like.
  const strays = item.strays?.map((late) => (sameRow(late.goal, item.goal) ? { ...late, after: stored } : late));
  return ended(committed({ ...item, intent }), { strays });
}

function departures(stored: Row, sent: Row): string {
  return Object.keys(sent)
    .filter((field) => !holds(stored, pick(sent, [field])))
    .map((field) => `${field} is ${showValue(storedIn(stored, field))}, not ${showValue(storedIn(sent, field))}`)
    .join('; ');
}

function withLateWrite(item: Item): Pick<Item, 'strays'> {
  return { strays: [...(item.strays ?? []), { goal: item.goal, after: intentOf(item).after }] };
}

/** Settles a write that got no answer by a later read. Null while it does not show and may still land. */
export function readBack(item: Item, row: Row | null, now: number, identity: RowIdentity): Move | null {
  const { before, after, landsBy = 0 } = intentOf(item);
  const isUntouched = row !== null && holds(row, before);
  if (row && !isUntouched && readsAlike(row, after)) return asInferred(confirmed(item, row));
  if (now < landsBy) return null;
  const step = isUntouched ? asInferred(notWritten(item)) : inferred(item, row, identity);
  return { ...step, to: { ...step.to, ...withLateWrite(item), detail: undefined } };
}

function asInferred(step: Move): Move {
  return { ...step, entry: { ...step.entry, inferred: true } };
}

/** The move for a write that was given up and has landed after all, if the row shows one. */
export function landedLate(item: Item, row: Row | null): Move | null {
  if (!row || !item.strays) return null;
  const expected = (fields: string[]): Row => pick({ ...originalValues(item, fields), ...item.stored }, fields);
  const late = item.strays.find(({ after }) => readsAlike(row, after) && !holds(row, expected(Object.keys(after))));
  if (!late) return null;
  const landed = pick(row, Object.keys(late.after));
  const others = item.strays.filter((other) => other !== late);
  const facts = { stored: { ...item.stored, ...landed }, strays: others.length > 0 ? others : undefined };
  const entry = { event: 'landed_late', after: landed, late: true, inferred: true } as const;
  if (sameRow(late.goal, item.goal) && (item.goal || !item.wanted)) {
    return move(item, settled(item, item.goal ? 'done' : 'undone', { ...facts, applied: item.goal }), entry);
  }
  // No goal is known to be met. Work that is still due puts that right; otherwise a person must ask for it.
  if (item.due !== null) return move(item, { ...settled(item, 'done', facts), applied: {}, due: item.due }, entry);
  const values = Object.keys(landed).map((field) => `${field} to ${showValue(fieldOf(landed, field))}`);
  const reason = `an earlier write of this run landed late and set ${values.join(', ')}; undo or correct it again`;
  return move(item, settled(item, 'conflict', { ...facts, applied: {}, reason }), entry);
}
