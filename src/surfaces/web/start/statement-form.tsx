import type { ReactNode } from 'react';
import { Form } from '../parts/form.js';
import { useGet, useStart } from '../server/queries.js';
import type { Connections } from '../server/types.js';
import { Check, Select } from './controls.js';
import type { DraftProps } from './draft.js';
import { paceOf } from './job.js';
import { PaceAndTitle, ReviewBar } from './review-bar.js';

/** It has no live preview, since a half-typed statement may be a costly query. */
export function StatementForm(form: DraftProps): ReactNode {
  const { draft, change, bind } = form;
  const { start, action } = useStart('runs');
  const { data, error } = useGet<Connections>('/connections?kind=database');
  const databases = data?.connections.map(({ name }) => name) ?? [];
  const via = draft.database || (databases[0] ?? '');
  const job = {
    title: draft.title.trim() || `SQL on ${via}`,
    statement: { via, sql: draft.sql, cascade: draft.cascade || undefined },
    pace: paceOf(draft),
  };
  return (
    <Form className="card stack narrow job-form" onSubmit={() => start('/runs', { job })}>
      <Select
        label="Connection"
        name="database"
        options={databases}
        value={via}
        onChange={(database) => change({ database })}
      />
      {data && databases.length === 0 && <p className="note bad">The config names no database.</p>}
      <label>
        One UPDATE, DELETE or INSERT
        <textarea className="code" rows={10} spellCheck={false} autoCapitalize="off" required {...bind('sql')} />
      </label>
      <Check
        label="For a DELETE, also delete the rows that refer to its rows"
        name="cascade"
        value={draft.cascade}
        onChange={(cascade) => change({ cascade })}
      />
      <PaceAndTitle {...form} />
      <ReviewBar refusal={(error ?? action.error)?.message} isPending={action.isPending} />
    </Form>
  );
}
