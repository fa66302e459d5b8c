import { useQueries } from '@tanstack/react-query';
import { useState } from 'react';
import { get, path, withQuery } from '../server/http.js';
import { live } from '../server/queries.js';
import type { Item, ItemFilter, ItemPage, RecordShape } from '../server/types.js';
import { type Column, columnsOf } from './columns.js';

const pageSize = 100;

async function readPage(runId: string, filter: ItemFilter, index: number, signal: AbortSignal): Promise<ItemPage> {
  const read = (query: object): Promise<ItemPage> =>
    get(withQuery(path`/runs/${runId}/items`, { ...filter, ...query, records: 'true' }), signal);
  let page = await read({ skip: index * pageSize, limit: pageSize });
  // Large items come in smaller pages.
  while (page.next !== null && page.items.length < pageSize) {
    const more = await read({ after: page.next, limit: pageSize - page.items.length });
    page = { ...more, items: [...page.items, ...more.items] };
  }
  return page;
}

interface Layout {
  columns: Column[];
  records?: RecordShape;
}

/** Reads the pages that hold the items at these places of a list. */
export function useItemPages(
  runId: string,
  filter: ItemFilter,
  places: number[],
): Layout & { itemAt(place: number): Item | undefined; error: Error | null | undefined } {
  const [layout, setLayout] = useState<Layout>({ columns: [] });
  const indexes = [...new Set(places.map((place) => Math.floor(place / pageSize)))];
  const pages = useQueries({
    queries: indexes.map((index) => ({
      queryKey: [live, runId, filter, index],
      queryFn: ({ signal }: { signal: AbortSignal }) => readPage(runId, filter, index, signal),
    })),
  });
  // The columns stay while the next page loads.
  const loaded = pages.flatMap(({ data }) => data ?? []);
  const [first] = loaded;
  const items = loaded.flatMap((page) => page.items);
  const needed = first && { columns: columnsOf({ ...first, items }), records: first.records };
  if (needed && JSON.stringify(needed) !== JSON.stringify(layout)) setLayout(needed);
  return {
    ...layout,
    itemAt: (place) => pages[indexes.indexOf(Math.floor(place / pageSize))]?.data?.items[place % pageSize],
    error: pages.find(({ error, data }) => error && !data)?.error,
  };
}
