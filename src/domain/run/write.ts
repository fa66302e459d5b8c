import { differences, isGone, otherChanges, type RowIdentity, whyMissing } from '../rules/drift.js';
import { holds, pick, type Row, sameRow } from '../value.js';
import { type Item, type ItemFacts, type Move, move, settled, valuesToWrite } from './item.js';
import { appliedIn, describeKept, keptFields, notUndone } from './kept-fields.js';

/** Given what the uncommitted write stored: the intent to journal, or a move that needs the write rolled back. */
export function afterWrite(item: Item, row: Row, readBack: Row): Move {
  const values = valuesToWrite(item);
  const before = pick(row, Object.keys(values));
  const after = pick(readBack, Object.keys(values));
  const restoresNothing = (): boolean => keptFields(item, after).length >= keptFields(item, before).length;
  if (!item.goal && notUndone(item, after).length > 0 && restoresNothing()) {
    return failed(item, `the database would not keep the previous value: ${differences(after, values)}`);
  }
  if (sameRow(before, after)) {
    // Without a difference a successor could not tell whether the write committed, and there is no need for one.
    if (!item.goal) return undone(item, { stored: after });
    if (item.applied) return move(item, settled(item, 'done', { applied: item.goal, stored: after }));
    return move(item, settled(item, 'unchanged'));
  }
  const intent = { from: item.state, before, after, otherChanges: otherChanges(item, { ...row, ...readBack }, after) };
  return {
    from: item,
    to: { ...item, state: 'started', overwritten: undefined, intent },
    entry: { event: 'intent', before, after },
  };
}

export function failed(item: Item, cause: string): Move {
  const reason = item.wanted ? cause : `not undone: ${cause}`;
  return move(item, settled(item, 'failed', { reason, overwritten: undefined }));
}

export function intentOf(item: Item): NonNullable<Item['intent']> {
  if (!item.intent) throw new Error(`Item ${item.key} has no open write.`);
  return item.intent;
}

export function committed(item: Item): Move {
  const { after: stored, written, otherChanges } = intentOf(item);
  const facts = { stored, written, otherChanges };
  return item.goal ? move(item, settled(item, 'done', { ...facts, applied: item.goal })) : undone(item, facts);
}

function undone(item: Item, facts: Partial<ItemFacts> & { stored: Row }): Move {
  const { stored } = facts;
  const left = notUndone(item, stored);
  if (left.length > 0) {
    const reason = `not undone: ${describeKept(stored, left)}`;
    return move(item, settled(item, 'failed', { ...facts, applied: appliedIn(item, left), reason }));
  }
  const kept = keptFields(item, stored);
  const detail = kept.length > 0 ? describeKept(stored, kept) : undefined;
  return move(item, settled(item, 'undone', { ...facts, applied: null, detail }));
}

export function notWritten(item: Item): Move {
  return move(item, { ...item, state: intentOf(item).from, intent: undefined }, { event: 'not_written' });
}

/** Settles a write whose writer never reported, by what the row holds under its lock. */
export function inferred(item: Item, row: Row | null, identity: RowIdentity): Move {
  const { before, after } = intentOf(item);
  const outcome = (): Move => {
    if (row && holds(row, after)) return committed(item);
    if (row && holds(row, before)) return notWritten(item);
    const change = row ? differences(row, before) : whyMissing(identity);
    const reason = `${change} while our write was in doubt`;
    // Part of the write may stand, so it counts as applied, with no goal known to be met: a correction must look again.
    const stored = item.goal ? after : item.stored;
    const overwritten =
      isGone(item, stored ?? {}, row, identity) && (item.applied ? isGone(item, before, row, identity) : true);
    return move(item, settled(item, 'conflict', { reason, applied: {}, stored, overwritten }));
  };
  const { to, entry } = outcome();
  return { from: item, to, entry: { ...entry, inferred: true } };
}
