import type { Item } from '../domain/run/item.js';
import { isLive } from '../domain/run/standing.js';
import type { RunReader } from './run-reader.js';

/**
 * The items whose write or effect stands, of one run after another. A row that several have changed comes once.
 * `cursor` is that of the last page read.
 */
export async function* liveItems(
  runs: readonly RunReader[],
  limit: number,
  cursor: string | null = null,
): AsyncGenerator<{ items: Item[]; cursor: string }> {
  const [position = 0, first = 0] = cursor?.split(':').map(Number) ?? [];
  for (const [index, run] of runs.entries()) {
    if (index < first) continue;
    const { live, counts } = await run.load();
    // Where no other state can be live, the index finds them.
    const onlyDone = live === counts.done && counts.failed + counts.conflict === 0;
    for await (const page of run.items.pages(limit, onlyDone ? 'done' : undefined, index === first ? position : 0)) {
      let items = page.filter(isLive);
      for (const earlier of runs.slice(0, index)) items = await notLiveIn(earlier, items);
      yield { items, cursor: `${page.at(-1)?.position}:${index}` };
    }
  }
}

async function notLiveIn({ items: reader }: RunReader, items: Item[]): Promise<Item[]> {
  const twins = [
    ...(await reader.onRows(items.flatMap(({ rowId }) => rowId ?? []))),
    ...(await reader.withKeys(items.flatMap(({ rowId, key }) => (rowId === null ? key : [])))),
  ];
  const known = new Set(twins.filter(isLive).map(({ rowId, key }) => rowId ?? key));
  return items.filter(({ rowId, key }) => !known.has(rowId ?? key));
}
