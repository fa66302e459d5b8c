import { originalValues } from '../domain/run/images.js';
import type { Item } from '../domain/run/item.js';
import { nothingStanding, type Standing, standingAfter } from '../domain/run/standing.js';
import { differingFields } from '../domain/value.js';
import { factsOf, itemFrom } from './rows.js';
import { type Db, pagesOf } from './tables.js';

interface StoredRun {
  counts: Record<string, number>;
  revision: number;
  prunedAt?: string;
}

export async function addStanding(db: Db): Promise<void> {
  for (const { id } of await db.selectFrom('runs').select('id').execute()) {
    const { facts } = await db.selectFrom('runs').select('facts').where('id', '=', id).executeTakeFirstOrThrow();
    const run: StoredRun = JSON.parse(facts);
    const { done = 0, failed = 0, conflict = 0 } = run.counts;
    const wasRevised = run.revision > 1;
    const standing =
      run.prunedAt === undefined && (wasRevised || failed + conflict > 0)
        ? await standingOfItems(db, id)
        : { ...nothingStanding(), live: done, liveIsMinimum: (wasRevised && failed + conflict > 0) || undefined };
    // Earlier writes have no number, and count as made in the order of their positions.
    const writes = Object.values(run.counts).reduce((sum, count) => sum + count, 0);
    await db
      .updateTable('runs')
      .set({ facts: JSON.stringify({ ...run, ...standing, writes }) })
      .where('id', '=', id)
      .execute();
  }
}

async function standingOfItems(db: Db, runId: string): Promise<Standing> {
  let standing = nothingStanding();
  const own = db.selectFrom('items').selectAll().where('run_id', '=', runId).orderBy('position').limit(200);
  const read = async (last?: Item): Promise<Item[]> =>
    (await own.where('position', '>', last?.position ?? 0).execute()).map(itemFrom);
  for await (const items of pagesOf(read)) {
    for (const item of items.filter(wasOverwritten)) {
      item.overwritten = true;
      const update = db
        .updateTable('items')
        .set({ facts: factsOf(item) })
        .where('run_id', '=', runId);
      await update.where('position', '=', item.position).execute();
    }
    const additions = items.map((to) => ({ from: null, to }));
    standing = standingAfter(standing, additions);
  }
  return standing;
}

/** Those formats have only a conflict's reason, which names each field that someone else has changed. */
function wasOverwritten(item: Item): boolean {
  const { state, reason = '', stored } = item;
  if (state !== 'conflict' || !stored) return false;
  if (reason.startsWith('the row was deleted')) return true;
  const ours = differingFields(originalValues(item, Object.keys(stored)), stored);
  const isNamed = (field: string): boolean => `; ${reason}`.includes(`; ${field} was changed from `);
  return !reason.endsWith('in doubt') && ours.length > 0 && ours.every(isNamed);
}
