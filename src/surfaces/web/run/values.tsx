import type { ReactNode } from 'react';
import type { Item } from '../server/types.js';

/** A null side means that there is no row, and a missing one that nothing is said of it. */
export type Sides = Pick<Partial<Item>, 'before' | 'after' | 'digits' | 'paths'>;

/** A number such as 12.50 comes with its digits beside it. */
export function valueIn(item: Sides, side: 'before' | 'after', field: string): unknown {
  return { ...item[side], ...item.digits?.[side] }[field];
}

/** Null and empty text look unlike any text. */
export function Value({ of }: { of: unknown }): ReactNode {
  if (of === undefined) return null;
  return of === null || of === '' ? <span className="nothing">{of === null ? 'null' : 'empty'}</span> : String(of);
}

export function rowFate({ before, after }: Sides): 'removed' | 'added' | null {
  if (before && after === null) return 'removed';
  return after && before === null ? 'added' : null;
}

/** Every field in full, which a row of the table has no room for. */
export function Values({ item }: { item: Sides }): ReactNode {
  const { before, after } = item;
  const fate = rowFate(item);
  const fields = Object.keys({ ...before, ...after }).filter((field) => before || fate || after?.[field] !== null);
  if (fields.length === 0) return null;
  return (
    <>
      {fate && (
        <p className={`fate ${fate === 'added' ? 'good' : 'bad'}`}>{fate === 'added' ? 'Adds' : 'Deletes'} this row</p>
      )}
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
    </>
  );
}
