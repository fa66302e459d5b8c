import type { ReactNode } from 'react';
import { Form, Switcher } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { useTitle } from '../route.js';
import { path } from '../server/http.js';
import { useGet, useStart } from '../server/queries.js';
import type { SavedJobs } from '../server/types.js';
import { type DraftProps, type Source, useDraft } from './draft.js';
import { JobForm } from './job-form.js';
import { StatementForm } from './statement-form.js';

export function StartPage(): ReactNode {
  useTitle('New job');
  const form = useDraft();
  const { source } = form.draft;
  return (
    <div className="page wide">
      <h1>New job</h1>
      <Switcher<Source>
        label="Start from"
        value={source}
        onChange={(chosen) => form.change({ source: chosen, key: null })}
        options={[
          ['table', 'A table'],
          ['file', 'A file'],
          ['sql', 'SQL'],
          ['saved', 'A saved job'],
          ['goal', 'A goal'],
        ]}
      />
      {source === 'saved' && <SavedJobForms {...form} />}
      {source === 'sql' && <StatementForm {...form} />}
      {source === 'goal' && <GoalForm {...form} />}
      {(source === 'table' || source === 'file') && <JobForm {...form} />}
    </div>
  );
}

function SavedJobForms({ draft, change }: DraftProps): ReactNode {
  const { data, error } = useGet<SavedJobs>('/jobs');
  const { start, action } = useStart('runs');
  const setParam = (job: string, param: string, value: string): void =>
    change({ params: { ...draft.params, [job]: { ...draft.params[job], [param]: value } } });
  return (
    <div className="stack narrow">
      <Failure error={error ?? action.error} />
      {data?.jobs.length === 0 && <p className="muted">There are none. The config names them under “jobs”.</p>}
      {data?.jobs.map(({ name, title, params, problem }) => (
        <Form
          key={name}
          className="card stack"
          onSubmit={(fields) => {
            const given = Object.entries(fields).filter(([, value]) => value !== '');
            start(path`/jobs/${name}/runs`, { params: Object.fromEntries(given) });
          }}
        >
          <h2>{title}</h2>
          {problem && <p className="note bad">{problem}</p>}
          {params.map((param) => (
            <label key={param.name}>
              {param.name}
              <input
                name={param.name}
                required={param.default === undefined}
                placeholder={param.default?.toString()}
                value={draft.params[name]?.[param.name] ?? ''}
                onChange={({ target }) => setParam(name, param.name, target.value)}
              />
            </label>
          ))}
          <button type="submit" className="primary" disabled={action.isPending || problem !== null}>
            Review
          </button>
        </Form>
      ))}
    </div>
  );
}

function GoalForm({ bind }: DraftProps): ReactNode {
  const { start, action } = useStart('plans');
  return (
    <Form className="card stack narrow" onSubmit={({ goal }) => start('/plans', { goal })}>
      <label>
        What should be done?
        <textarea rows={4} required {...bind('goal')} />
      </label>
      <p className="muted">The configured model proposes the steps. Nothing runs until you approve them.</p>
      <Failure error={action.error} />
      <button type="submit" className="primary" disabled={action.isPending}>
        Propose a plan
      </button>
    </Form>
  );
}
