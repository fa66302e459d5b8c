import type { ReactNode } from 'react';
import { StateBadge } from '../parts/badge.js';
import type { Item, RecordShape } from '../server/types.js';
import { type Column, cellOf, stateWord } from './columns.js';
import { Value } from './values.js';

/** `children` are cells that come first. */
export function ItemHeader({ columns, children }: { columns: Column[]; children?: ReactNode }): ReactNode {
  return (
    <thead>
      <tr>
        {children}
        {columns.map(({ kind, title, width }) => (
          <th
            key={`${kind} ${title}`}
            title={title}
            className={`cell-${kind}`}
            style={{ width: `min(${width}ch + var(--cell-padding), var(--widest-cell))` }}
          >
            {title}
          </th>
        ))}
      </tr>
    </thead>
  );
}

interface Props {
  item: Item;
  columns: Column[];
  action?: RecordShape['action'];
  /** What a click on this cell does, if anything. */
  clickOf?(column: Column): (() => void) | undefined;
}

export function ItemCells({ item, columns, action, clickOf }: Props): ReactNode {
  // A change that has a reason against it will not be made.
  const state = item.change && item.change !== 'fail' && item.reason ? 'conflict' : (item.change ?? item.state);
  const isMeant = !['conflict', 'skipped', 'failed', 'excluded', 'drop'].includes(state);
  const { before, after } = item;
  return columns.map((column) => {
    const { kind, field, title } = column;
    const value = cellOf(item, column);
    const click = value === undefined ? undefined : clickOf?.(column);
    const differs =
      kind === 'after' && isMeant && after && (before ? before[field] !== after[field] : action === 'insert');
    let content = <Value of={value} />;
    if (kind === 'state') content = <StateBadge state={state} word={stateWord(state, item, action)} />;
    if (action === 'insert' && kind === 'before' && !before) content = <span className="nothing">no row</span>;
    return (
      <td key={`${kind} ${title}`} className={differs ? 'differs' : `cell-${kind}`} title={String(value ?? '')}>
        {click ? (
          // The keyboard reaches the values through the item's key, and not in hundreds of steps.
          <button
            type="button"
            className="cell-button"
            onClick={click}
            {...(kind === 'key' ? { 'aria-label': `Item ${item.key}` } : { tabIndex: -1 })}
          >
            <span>{content}</span>
          </button>
        ) : (
          <span>{content}</span>
        )}
      </td>
    );
  });
}
