import type { ReactNode } from 'react';
import { number } from '../../../domain/words.js';
import type { Preview } from '../server/types.js';

interface BarsProps {
  title: string;
  values: { value: string; count: number }[];
  onPick?(value: string): void;
}

export function Bars({ title, values, onPick }: BarsProps): ReactNode {
  const Line = onPick ? 'button' : 'div';
  const total = values.reduce((sum, { count }) => sum + count, 0) || 1;
  return (
    <figure className="bars">
      <figcaption>{title}</figcaption>
      {values.map(({ value, count }) => (
        <Line key={value} {...(onPick && { type: 'button', onClick: () => onPick(value) })}>
          <span title={value}>{value}</span>
          <span className="track">
            {count > 0 && <span className="busy" style={{ width: `${(100 * count) / total}%` }} />}
          </span>
          <span>{number(count)}</span>
        </Line>
      ))}
    </figure>
  );
}

export function Breakdown({
  preview,
  pickable,
  onPick,
}: {
  preview: Preview;
  /** The fields whose values can be picked. Default: all. */
  pickable?: string[];
  onPick?(field: string, value: string): void;
}): ReactNode {
  if (preview.breakdown.length === 0) return null;
  return (
    <div className="breakdown">
      {preview.breakdown.map(({ field, values }) => (
        <Bars
          key={field}
          title={field}
          values={values}
          onPick={onPick && (pickable?.includes(field) ?? true) ? (value) => onPick(field, value) : undefined}
        />
      ))}
    </div>
  );
}
