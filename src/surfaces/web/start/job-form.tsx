import { useQueries } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Form } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { get, path } from '../server/http.js';
import { useGet, useStart } from '../server/queries.js';
import type { Connections, Table } from '../server/types.js';
import { blankDraft, type Draft, jobOf } from './draft.js';
import { ActionFields, FileFields } from './fields.js';
import { LivePreview } from './live-preview.js';

export function JobForm({ fromFile }: { fromFile: boolean }): ReactNode {
  const [draft, setDraft] = useState(blankDraft);
  const [tablePath, setTablePath] = useState('');
  const change = (part: Partial<Draft>): void => setDraft((now) => ({ ...now, ...part }));
  const bind = (field: 'where' | 'perSecond' | 'trial' | 'title') => ({
    value: draft[field],
    onChange: ({ target }: { target: { value: string } }) => change({ [field]: target.value }),
  });
  const { start, action } = useStart('runs');

  const connections = useGet<Connections>('/connections?kind=database');
  const mailers = useGet<Connections>('/connections?kind=send');
  const namesIn = (answer?: Connections): string[] => answer?.connections.map(({ name }) => name) ?? [];
  const databases = namesIn(connections.data);
  const tables = useQueries({
    queries: databases.map((name) => ({
      queryKey: ['tables', name],
      queryFn: () => get<{ tables: string[] }>(path`/connections/${name}/tables`),
    })),
  });
  const { data: table, error } = useGet<Table>(tablePath || null);
  const drafted = jobOf(draft, table, fromFile);

  return (
    <div className="start">
      <Form className="card stack" onSubmit={() => drafted?.isWhole && start('/runs', { job: drafted.job })}>
        <label>
          Table
          <select
            value={tablePath}
            onChange={({ target }) => {
              setTablePath(target.value);
              change({ set: [], matchField: '' });
            }}
          >
            <option value="">Pick a table</option>
            {databases.flatMap((name, index) =>
              tables[index]?.data?.tables.map((one) => (
                <option key={`${name}.${one}`} value={path`/connections/${name}/tables/${one}`}>
                  {name}.{one}
                </option>
              )),
            )}
          </select>
        </label>
        {connections.data && databases.length === 0 && <p className="note">The config names no database.</p>}
        <Failure error={connections.error ?? error ?? tables.find((query) => query.error)?.error} />
        {fromFile && <FileFields draft={draft} table={table} change={change} />}
        <div className="stack tight">
          <label>
            {fromFile ? 'Filter (optional)' : 'Filter'}
            <textarea
              className="code"
              rows={2}
              spellCheck={false}
              autoCapitalize="off"
              placeholder="status = 'open' and price > 10"
              disabled={draft.everyRow}
              {...bind('where')}
            />
          </label>
          {table && !fromFile && <p className="muted">Columns: {table.columns.map(({ name }) => name).join(', ')}</p>}
          <label className="check">
            <input
              type="checkbox"
              checked={draft.everyRow}
              onChange={({ target }) => change({ everyRow: target.checked })}
            />
            Every row
          </label>
        </div>
        <ActionFields draft={draft} table={table} fromFile={fromFile} mailers={namesIn(mailers.data)} change={change} />
        <div className="pair">
          <label>
            Most per second
            <input type="number" min={0} step="any" placeholder="No limit" {...bind('perSecond')} />
          </label>
          {!draft.via && (
            <label>
              Pause after the first
              <input type="number" min={1} placeholder="No trial" {...bind('trial')} />
            </label>
          )}
        </div>
        <label>
          Title (optional)
          <input maxLength={200} {...bind('title')} />
        </label>
        <Failure error={action.error} />
        <div className="row">
          <button type="submit" className="primary" disabled={!drafted?.isWhole || action.isPending}>
            Review
          </button>
          <span className="muted">Nothing is written until you approve.</span>
        </div>
      </Form>
      <LivePreview job={drafted && { ...drafted.job, title: undefined }} isWhole={drafted?.isWhole ?? false} />
    </div>
  );
}
