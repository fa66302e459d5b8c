import { useQueries } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useRef, useState } from 'react';
import { number } from '../../../domain/words.js';
import { AuditLink } from '../audit.js';
import { Dialog } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { get, path, withQuery } from '../server/http.js';
import { live, useLive } from '../server/queries.js';
import type { Item, ItemFilter, ItemPage, Journal } from '../server/types.js';
import { type Column, columnsOf, ItemCells, ItemHeader, remarkOf, Values } from './item-rows.js';
import { JournalLine } from './journal.js';

const rowHeight = 36;
const pageSize = 100;
/** Browsers limit the height of an element. */
const mostRows = 400_000;

async function readPage(runId: string, filter: ItemFilter, index: number, signal: AbortSignal): Promise<ItemPage> {
  const read = (query: object): Promise<ItemPage> =>
    get(withQuery(path`/runs/${runId}/items`, { ...filter, ...query }), signal);
  let page = await read({ skip: index * pageSize, limit: pageSize });
  // Large items come in smaller pages.
  while (page.next !== null && page.items.length < pageSize) {
    const more = await read({ after: page.next, limit: pageSize - page.items.length });
    page = { ...more, items: [...page.items, ...more.items] };
  }
  return page;
}

interface Props {
  runId: string;
  title: string;
  total: number;
  filter: ItemFilter;
}

/** Reads and draws only the rows in view. */
export function ItemTable({ runId, title, total, filter }: Props): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const [opened, open] = useState<Item | null>(null);
  const [columns, setColumns] = useState<Column[]>([]);
  const virtual = useVirtualizer({
    count: Math.min(total, mostRows),
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const rows = virtual.getVirtualItems();
  const indexes = [...new Set(rows.map(({ index }) => Math.floor(index / pageSize)))];
  const pages = useQueries({
    queries: indexes.map((index) => ({
      queryKey: [live, runId, filter, index],
      queryFn: ({ signal }: { signal: AbortSignal }) => readPage(runId, filter, index, signal),
    })),
  });
  // The columns stay while the next page loads.
  const loaded = pages.flatMap(({ data }) => data ?? []);
  const needed = loaded[0] && columnsOf({ ...loaded[0], items: loaded.flatMap(({ items }) => items) });
  if (needed && JSON.stringify(needed) !== JSON.stringify(columns)) setColumns(needed);

  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section ref={scroller} className="items" aria-label={title} tabIndex={0}>
        <table aria-rowcount={total + 1}>
          <ItemHeader columns={columns} />
          <tbody>
            <tr style={{ height: rows[0]?.start ?? 0 }} />
            {rows.map(({ index }) => {
              const item = pages[indexes.indexOf(Math.floor(index / pageSize))]?.data?.items[index % pageSize];
              return (
                <tr key={index} aria-rowindex={index + 2} style={{ height: rowHeight }}>
                  {item ? <ItemCells item={item} columns={columns} onOpen={open} /> : <td className="muted">…</td>}
                </tr>
              );
            })}
            <tr style={{ height: virtual.getTotalSize() - (rows.at(-1)?.end ?? 0) }} />
          </tbody>
        </table>
      </section>
      {total > mostRows && <p className="muted">These are the first {number(mostRows)}. The export has all.</p>}
      <Failure error={pages.find(({ error, data }) => error && !data)?.error} />
      {opened && <ItemDialog runId={runId} item={opened} onClose={() => open(null)} />}
    </>
  );
}

export function ItemDialog({ runId, item, onClose }: { runId: string; item: Item; onClose(): void }): ReactNode {
  const { data, error } = useLive<Journal>(path`/runs/${runId}/journal?key=${item.key}`);
  return (
    <Dialog title={`Item ${item.key}`} onClose={onClose}>
      <Values item={item} />
      {remarkOf(item) && <p className="note">{remarkOf(item)}</p>}
      <div className="heading">
        <h3>Journal</h3>
        <AuditLink runId={runId} itemKey={item.key} />
      </div>
      {/* An item that a proposal would add is not in the run yet. */}
      {item.change !== 'add' && <Failure error={error} />}
      {data?.lines.length === 0 && <p className="muted">Nothing has happened to it yet.</p>}
      <div>
        {data?.lines.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the journal only grows
          <JournalLine key={index} line={line} />
        ))}
      </div>
    </Dialog>
  );
}
