import { isDeepStrictEqual as same } from 'node:util';
import type { JournalEntry } from '../../../src/domain/run/item.js';
import { isNoRow, type Row } from '../../../src/domain/value.js';
import { type Change, nameOf } from './database.js';

/** The table that every job writes to. */
export const ownTable = 'orders';

export type Step = Pick<Change, 'table' | 'id'> & { before: Row; after: Row };

export const holds = (row: Row | null, image: Row): boolean =>
  row ? Object.entries(image).every(([name, value]) => row[name] === value) : isNoRow(image);

/** What an intent says that its write does, in order. A row goes after those that refer to it, and comes back before. */
export function stepsOf(id: number, { before = {}, after = {}, related = [] }: JournalEntry): Step[] {
  const own = { table: ownTable, id, before, after };
  const others = related.map(({ key, ...images }) => ({ ...images, id: Number(key.id) }));
  return isNoRow(after) ? [...others, own] : [own, ...others];
}

/** Follows journalled steps from what the rows held before a commit. */
export class Replay {
  private readonly rows = new Map<string, Row | null>();
  private readonly changes: Change[];

  constructor(changes: Change[]) {
    this.changes = changes;
    for (const change of changes) this.rows.set(nameOf(change), change.before);
  }

  /** The changes of the commit that the steps so far do not account for. */
  get unexplained(): Change[] {
    return this.changes.filter((change) => !same(this.rows.get(nameOf(change)), change.after));
  }

  /** Returns the steps' effect on whole rows, or null if a row was not as a step says. */
  follow(steps: Step[]): Change[] | null {
    const effect = new Map<string, Change>();
    for (const { table, id, before, after } of steps) {
      const name = nameOf({ table, id });
      const row = this.rows.get(name);
      const isBack = effect.get(name)?.before === null;
      // A deleted row is journalled as the item found it, also if a step before has parted it from a ring.
      const found = (isNoRow(after) && effect.get(name)?.before) || row;
      if (row === undefined || !(isBack || holds(found ?? null, before))) return null;
      const next = isNoRow(after) ? null : { ...row, ...after };
      this.rows.set(name, next);
      effect.set(name, { table, id, before: row, ...effect.get(name), after: next });
    }
    return [...effect.values()];
  }
}
