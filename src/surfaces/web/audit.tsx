import type { ReactNode } from 'react';
import { type Audit, deedOf, headlineOf, type RowChange, type RowName } from '../../domain/audit/report.js';
import { Badge } from './parts/badge.js';
import { Form } from './parts/form.js';
import { Failure } from './parts/states.js';
import { Time } from './parts/time.js';
import { linkTo, useTitle } from './route.js';
import { Values } from './run/values.js';
import { path, withQuery } from './server/http.js';
import { useGet } from './server/queries.js';
import type { Connections } from './server/types.js';

function linkToRow({ table, key }: RowName): string {
  return path`#/audit/${table}/${key}`;
}

/** Leads from an item to what all runs have done to its row. */
export function AuditLink({ runId, itemKey }: { runId: string; itemKey: string }): ReactNode {
  const row = useGet<{ row: RowName | null }>(path`/runs/${runId}/row?key=${itemKey}`).data?.row;
  return row && <a href={linkToRow(row)}>All changes of this row</a>;
}

export function AuditPage({ table = '', rowKey = '' }: { table?: string; rowKey?: string }): ReactNode {
  useTitle('Audit');
  const isAsked = table !== '' && rowKey !== '';
  const { data, error, refetch } = useGet<Audit>(isAsked ? withQuery('/audit', { table, key: rowKey }) : null);
  const connections = useGet<Connections>('/connections?kind=database').data?.connections ?? [];
  return (
    <div className="page narrow">
      <h1>Who changed this row?</h1>
      <Form
        className="card stack"
        onSubmit={(fields) => {
          const asked = { table: fields.table?.trim() ?? '', key: fields.key ?? '' };
          if (asked.table === table && asked.key === rowKey) void refetch();
          else location.hash = linkToRow(asked);
        }}
      >
        <label>
          Table
          <input name="table" required defaultValue={table} list="audit-tables" placeholder="connection.table" />
        </label>
        <datalist id="audit-tables">
          {connections.map(({ name }) => (
            <TableOptions key={name} connection={name} />
          ))}
        </datalist>
        <label>
          Key
          <input name="key" required defaultValue={rowKey} placeholder="7, or order_id=10248, product_id=11" />
        </label>
        <button type="submit" className="primary">
          Show its changes
        </button>
      </Form>
      <Failure error={error} />
      {data && (
        <section className="card stack" aria-label="Changes">
          <h2>{headlineOf(data)}</h2>
          {data.warnings.map((warning) => (
            <p key={warning} className="note warn">
              {warning}
            </p>
          ))}
          <div>
            {data.changes.map((change, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a change has no id, and no state of its own
              <Change key={index} change={change} />
            ))}
          </div>
        </section>
      )}
    </div>
  );
}

function TableOptions({ connection }: { connection: string }): ReactNode {
  const tables = useGet<{ tables: string[] }>(path`/connections/${connection}/tables`).data?.tables ?? [];
  return tables.map((table) => <option key={table} value={`${connection}.${table}`} />);
}

function Change({ change }: { change: RowChange }): ReactNode {
  const { at, kind, by, approvedBy, run, title, plan, inDoubt, note } = change;
  return (
    <div className="journal-line">
      <Time at={at} exact />
      <span className="event">
        <Badge tone={inDoubt ? 'warn' : kind === 'write' ? 'good' : 'other'}>
          {deedOf(change)}
          {inDoubt && ', in doubt'}
        </Badge>
      </span>
      <div className="what stack tight">
        <Values item={change} />
        {note && <span>{note}</span>}
        <p className="row">
          <span className="muted">
            by {by}
            {approvedBy && `, approved by ${approvedBy}`}
          </span>
          <a href={linkTo('runs', run)}>{title}</a>
          {plan && <a href={linkTo('plans', plan)}>Its plan</a>}
        </p>
      </div>
    </div>
  );
}
