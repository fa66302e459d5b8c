import type { ReactNode } from 'react';
import { type Fields, Form } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { useGet, useStart } from '../server/queries.js';
import type { Connections } from '../server/types.js';

function jobOf({ via, sql = '', cascade, title = '', perSecond, trial }: Fields): object {
  const given = (text?: string): number | undefined => (text ? Number(text) : undefined);
  return {
    title: title.trim() || `SQL on ${via}`,
    statement: { via, sql, cascade: cascade ? true : undefined },
    pace: { perSecond: given(perSecond), trial: given(trial) },
  };
}

/** It has no live preview, since a half-typed statement may be a costly query. */
export function StatementForm(): ReactNode {
  const { start, action } = useStart('runs');
  const { data, error } = useGet<Connections>('/connections?kind=database');
  return (
    <Form className="card stack narrow" onSubmit={(fields) => start('/runs', { job: jobOf(fields) })}>
      <label>
        Connection
        <select name="via" required>
          {data?.connections.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      {data?.connections.length === 0 && <p className="note">The config names no database.</p>}
      <label>
        One UPDATE, DELETE or INSERT
        <textarea name="sql" className="code" rows={10} spellCheck={false} autoCapitalize="off" required />
      </label>
      <label className="check">
        <input type="checkbox" name="cascade" />
        For a DELETE, also delete the rows that refer to its rows
      </label>
      <div className="pair">
        <label>
          Most per second
          <input name="perSecond" type="number" min={0} step="any" placeholder="No limit" />
        </label>
        <label>
          Pause after the first
          <input name="trial" type="number" min={1} placeholder="No trial" />
        </label>
      </div>
      <label>
        Title (optional)
        <input name="title" maxLength={200} />
      </label>
      <Failure error={error ?? action.error} />
      <div className="row">
        <button type="submit" className="primary" disabled={action.isPending}>
          Review
        </button>
        <span className="muted">Nothing is written until you approve.</span>
      </div>
    </Form>
  );
}
