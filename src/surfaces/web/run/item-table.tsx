import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useRef, useState } from 'react';
import type { Part } from '../../../domain/run/pointing.js';
import { number } from '../../../domain/words.js';
import { Failure } from '../parts/states.js';
import type { Item, ItemFilter } from '../server/types.js';
import type { Column } from './columns.js';
import { ItemDialog } from './item-dialog.js';
import { ItemCells, ItemHeader } from './item-rows.js';
import { EditDialog, type NewValue, NewValues } from './new-values.js';
import { type PointedValue, TickedItems, ValueDialog } from './pointing.js';
import { useItemPages } from './use-item-pages.js';
import { valueIn } from './values.js';

const rowHeight = 36;
/** Browsers limit the height of an element. */
const mostRows = 400_000;

interface Props {
  runId: string;
  title: string;
  total: number;
  filter: ItemFilter;
  mayCorrect: boolean;
}

/** Reads and draws only the rows in view. */
export function ItemTable({ runId, title, total, filter, mayCorrect }: Props): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const [opened, open] = useState<Item | null>(null);
  const [pointed, point] = useState<PointedValue | null>(null);
  const [edited, edit] = useState<NewValue | null>(null);
  const [ticked, setTicked] = useState<Item[]>([]);
  const virtual = useVirtualizer({
    count: Math.min(total, mostRows),
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const rows = virtual.getVirtualItems();
  const places = rows.map(({ index }) => index);
  const { columns, records, itemAt, error } = useItemPages(runId, filter, places);
  // The items of these lists are on their way out already, or not in the run yet.
  const mayPoint = mayCorrect && !['undo', 'drop', 'add', 'conflict'].includes(filter.change ?? '');

  const pointAt = (item: Item, part: Part, field: string): void => {
    open(null);
    const shown = part === 'record' ? item.record?.[field] : valueIn(item, part, field);
    point({ at: { key: item.key, part, field }, shown });
  };
  const clickOf = (item: Item, { kind, field }: Column): (() => void) | undefined => {
    if (kind === 'key') return () => open(item);
    if (!mayPoint || kind === 'state' || kind === 'remark') return undefined;
    const part = kind === 'row' ? (records?.action === 'delete' ? 'before' : 'after') : kind;
    const newValue = kind === 'after' && records?.newValues.find((value) => value.field === field);
    if (newValue) return () => edit(newValue);
    // In a proposal's list, "before" is what this run has written. An update's "after" is edited, not picked.
    const isOurs = part === 'before' ? item.change && item.live : part === 'after' && records?.action === 'update';
    return isOurs ? undefined : () => pointAt(item, part, field);
  };
  const tickBox = (item: Item): ReactNode => (
    <td className="cell-tick">
      <label>
        <input
          type="checkbox"
          aria-label={`Tick item ${item.key}`}
          checked={ticked.some(({ key }) => key === item.key)}
          onChange={({ target }) =>
            setTicked(target.checked ? [...ticked, item] : ticked.filter(({ key }) => key !== item.key))
          }
        />
      </label>
    </td>
  );

  return (
    <>
      {mayPoint && <NewValues values={records?.newValues ?? []} onEdit={edit} />}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section ref={scroller} className="items" aria-label={title} tabIndex={0}>
        <table aria-rowcount={total + 1}>
          <ItemHeader columns={columns}>
            {mayPoint && (
              <th className="cell-tick">
                <span className="unseen">Ticked</span>
              </th>
            )}
          </ItemHeader>
          <tbody>
            <tr style={{ height: rows[0]?.start ?? 0 }} />
            {places.map((place) => {
              const item = itemAt(place);
              return (
                <tr key={place} aria-rowindex={place + 2} style={{ height: rowHeight }}>
                  {item && mayPoint && tickBox(item)}
                  {item ? (
                    <ItemCells
                      item={item}
                      columns={columns}
                      action={records?.action}
                      clickOf={(column) => clickOf(item, column)}
                    />
                  ) : (
                    <td className="muted">…</td>
                  )}
                </tr>
              );
            })}
            <tr style={{ height: virtual.getTotalSize() - (rows.at(-1)?.end ?? 0) }} />
          </tbody>
        </table>
      </section>
      {mayPoint && ticked.length > 0 && <TickedItems runId={runId} items={ticked} onClear={() => setTicked([])} />}
      {total > mostRows && <p className="muted">These are the first {number(mostRows)}. The export has all.</p>}
      <Failure error={error} />
      {opened && (
        <ItemDialog
          runId={runId}
          item={opened}
          onPick={mayPoint ? (field) => pointAt(opened, 'record', field) : undefined}
          onClose={() => open(null)}
        />
      )}
      {pointed && <ValueDialog runId={runId} {...pointed} onClose={() => point(null)} />}
      {edited && <EditDialog runId={runId} {...edited} onClose={() => edit(null)} />}
    </>
  );
}
