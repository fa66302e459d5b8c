import type { ReactNode } from 'react';
import { StateBadge } from '../parts/badge.js';
import type { Item, ItemPage } from '../server/types.js';

export type Column = { title: string } & ({ side: 'before' | 'after'; field: string } | { side: 'remark' });

export function remarkOf({ reason, detail, receipt, result }: Item): string {
  return [reason, detail, receipt, result && JSON.stringify(result)].filter(Boolean).join(' · ');
}

export function columnsOf({ fields, reversible, items }: Omit<ItemPage, 'next'>): Column[] {
  const columns = fields.flatMap((field): Column[] => {
    if (reversible) return (['before', 'after'] as const).map((side) => ({ title: `${field} ${side}`, side, field }));
    return items.some(({ after }) => after?.[field] != null) ? [{ title: field, side: 'after', field }] : [];
  });
  return items.some(remarkOf) ? [...columns, { title: 'Remark', side: 'remark' }] : columns;
}

type Sides = Pick<Partial<Item>, 'before' | 'after' | 'digits' | 'paths'>;

/** A number such as 12.50 comes with its digits beside it. */
function valueIn(item: Sides, side: 'before' | 'after', field: string): unknown {
  return { ...item[side], ...item.digits?.[side] }[field];
}

/** Of JSON, only the places that change: a cell would show the same start of it on both sides. */
function changeIn({ paths }: Sides, side: 'before' | 'after', field: string): string | undefined {
  const changes = paths && Object.hasOwn(paths, field) ? paths[field] : undefined;
  return changes?.map((change) => `${change.path}: ${change[side]}`).join(', ');
}

/** Null and empty text look unlike any text. */
export function Value({ of }: { of: unknown }): ReactNode {
  if (of === undefined) return null;
  return of === null || of === '' ? <span className="nothing">{of === null ? 'null' : 'empty'}</span> : String(of);
}

export function ItemHeader({ columns }: { columns: Column[] }): ReactNode {
  const isContent = columns.every(({ side }) => side !== 'before');
  return (
    <thead>
      <tr>
        <th className="key">Key</th>
        <th className="item-state">State</th>
        {columns.map(({ title, side }) => (
          <th key={title} title={title} className={side === 'remark' || isContent ? 'content' : undefined}>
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
  onOpen?(item: Item): void;
}

export function ItemCells({ item, columns, onOpen }: Props): ReactNode {
  // A change that has a reason against it will not be made.
  const state = item.change && item.change !== 'fail' && item.reason ? 'conflict' : (item.change ?? item.state);
  const isMeant = !['conflict', 'skipped', 'failed', 'excluded', 'drop'].includes(state);
  return (
    <>
      <td className="key">
        {onOpen ? (
          <button type="button" className="link" aria-label={`Item ${item.key}`} onClick={() => onOpen(item)}>
            <Value of={item.key} />
          </button>
        ) : (
          item.key
        )}
      </td>
      <td className="item-state">
        <StateBadge state={state} />
      </td>
      {columns.map((column) => {
        const value =
          column.side === 'remark'
            ? remarkOf(item) || undefined
            : (changeIn(item, column.side, column.field) ?? valueIn(item, column.side, column.field));
        const differs =
          column.side === 'after' &&
          item.before &&
          item.after &&
          item.before[column.field] !== item.after[column.field];
        return (
          <td key={column.title} className={differs && isMeant ? 'differs' : column.side} title={String(value ?? '')}>
            <span>
              <Value of={value} />
            </span>
          </td>
        );
      })}
    </>
  );
}

/** Every field in full, which a row of the table has no room for. */
export function Values({ item }: { item: Sides }): ReactNode {
  const { before, after } = item;
  const fields = Object.keys({ ...before, ...after }).filter((field) => before || after?.[field] !== null);
  if (fields.length === 0) return null;
  return (
    <dl className="values">
      {fields.map((field) => (
        <div key={field}>
          <dt>{field}</dt>
          <dd>
            <Value of={valueIn(item, 'before', field)} />
            {before && after && <span className="muted"> → </span>}
            <Value of={valueIn(item, 'after', field)} />
          </dd>
        </div>
      ))}
      {Object.values(item.paths ?? {})
        .flat()
        .map((change) => (
          <div key={change.path}>
            <dt>{change.path}</dt>
            <dd>
              {change.before}
              <span className="muted"> → </span>
              {change.after}
            </dd>
          </div>
        ))}
    </dl>
  );
}
