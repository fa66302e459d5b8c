import type { ReactNode } from 'react';
import { number } from '../../../domain/words.js';
import { toneOf } from '../parts/badge.js';
import type { RunView } from '../server/types.js';

export function Progress({ run: { counts, total } }: { run: RunView }): ReactNode {
  if (total === 0) return null;
  const { done, pending, ...others } = counts;
  const parts = Object.entries({ done, ...others, pending }).filter(([, count]) => count > 0);
  const colourOf = (state: string): string => (state === 'pending' ? 'blank' : toneOf(state));
  return (
    <div className="progress">
      <div className="track" role="progressbar" aria-label="Items done" aria-valuenow={done} aria-valuemax={total}>
        {parts.map(([state, count]) => (
          <span key={state} className={colourOf(state)} style={{ width: `${(100 * count) / total}%` }} />
        ))}
      </div>
      <ul className="row">
        {parts.map(([state, count]) => (
          <li key={state} className={colourOf(state)}>
            <strong>{number(count)}</strong> {state}
          </li>
        ))}
      </ul>
    </div>
  );
}
