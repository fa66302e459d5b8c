import type { ReactNode } from 'react';
import { number } from '../../../domain/words.js';
import type { Preview } from '../server/types.js';

export function Bars({ title, values }: { title: string; values: { value: string; count: number }[] }): ReactNode {
  const total = values.reduce((sum, { count }) => sum + count, 0) || 1;
  return (
    <figure className="bars">
      <figcaption>{title}</figcaption>
      {values.map(({ value, count }) => (
        <div key={value}>
          <span title={value}>{value}</span>
          <span className="track">
            {count > 0 && <span className="busy" style={{ width: `${(100 * count) / total}%` }} />}
          </span>
          <span>{number(count)}</span>
        </div>
      ))}
    </figure>
  );
}

export function Breakdown({ preview }: { preview: Preview }): ReactNode {
  if (preview.breakdown.length === 0) return null;
  return (
    <div className="breakdown">
      {preview.breakdown.map(({ field, values }) => (
        <Bars key={field} title={field} values={values} />
      ))}
    </div>
  );
}
