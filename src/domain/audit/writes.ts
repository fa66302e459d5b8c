import { isNew } from '../run/images.js';
import type { Item, JournalEntry, Related } from '../run/item.js';
import { differingFields, holds, type Row, readsAlike } from '../value.js';
import { type ChangedTable, rowIdUnder } from './changed-table.js';

type Line = JournalEntry & { at: string };

/** A write that happened, or may have. */
export interface JournalledWrite {
  at: string;
  kind: 'write' | 'undo' | 'redo';
  /** The revision of the job that asked for it. */
  revision: number;
  before: Row;
  after: Row;
  /** Why nobody knows whether it happened. */
  doubt: string | null;
  related?: Related[];
  /** The images are those of a row that went with the item's own. */
  isRelated?: true;
}

export interface SoughtRow {
  table: ChangedTable;
  rowId: string;
  /** The fields that a person has named it by. In a table without a key, they tell it from others with its `rowId`. */
  named: Row;
}

/** What an item's writes did to one row: its own, or one that referred to it. */
export function writesOf({ table, rowId, named }: SoughtRow, item: Item, writes: JournalledWrite[]): JournalledWrite[] {
  const hasId = (row: Row): boolean => rowIdUnder(table, row) === rowId;
  const fits = (row: Row): boolean => !differingFields(row, named).some((field) => Object.hasOwn(row, field));
  return writes.flatMap(({ related = [], ...write }) => {
    // An insert that is undone and made again may get another key.
    const isOwn = isNew(item) ? hasId(write.before) || hasId(write.after) : item.rowId === rowId;
    const others = related
      .filter((one) => one.table === table.name && hasId(one.key) && fits(one.before) && fits(one.after))
      .map(({ before, after }): JournalledWrite => ({ ...write, before, after, isRelated: true }));
    return isOwn ? [write, ...others] : others;
  });
}

/** Reads an item's journal. An intent counts by the line that settles it. A REST target can fence no write. */
export function writesIn(journal: readonly Line[], isRest: boolean): JournalledWrite[] {
  const writes: JournalledWrite[] = [];
  let [revision, isUndo] = [1, false];
  for (const [index, line] of journal.entries()) {
    const { event, at, before = {}, after = {}, related, note = '' } = line;
    const [, change, number] = (event === 'corrected' && /^(\w+), by revision (\d+)/.exec(note)) || [];
    if (change) [revision, isUndo] = [Number(number), change === 'undo' || change === 'drop'];
    if (event === 'landed_late') {
      const doubted = writes.filter(({ doubt }) => doubt !== null);
      const late = doubted.find((write) => readsAlike(after, write.after)) ?? doubted[0];
      if (late) Object.assign(late, { at, after, doubt: null });
    }
    if (event !== 'intent') continue;
    const outcome = journal.slice(index + 1).find(({ event }) => event !== 'no_answer' && event !== 'corrected');
    const doubt = doubtAfter(outcome, isRest);
    if (doubt === null && !(outcome && hasChanged(outcome, before))) continue;
    const kind = isUndo ? 'undo' : writes.some(({ doubt }) => doubt === null) ? 'redo' : 'write';
    writes.push({ at, kind, revision, before, after: (doubt === null && outcome?.after) || after, related, doubt });
  }
  return writes;
}

function doubtAfter(outcome: Line | undefined, isRest: boolean): string | null {
  if (!outcome) return 'it was begun, and its outcome is not recorded yet';
  const { event, inferred, note = '' } = outcome;
  if (event === 'conflict') return note;
  if (event === 'not_written' && inferred && isRest) return 'it got no answer and did not show, but may still land';
  return event === 'failed' && note.includes('the server accepted the write, but') ? note : null;
}

/** An undo that restored only some fields has failed, and has changed the row all the same. Only its note says so. */
function hasChanged({ event, after, note = '' }: Line, before: Row): boolean {
  if (after && holds(after, before)) return false;
  if (event === 'failed') return /^not undone: the (database kept|server would not keep) /.test(note);
  return event === 'done' || event === 'undone';
}
