import { type ReactNode, useRef, useState } from 'react';
import { sqlLabel } from '../../../domain/report/sql-report.js';
import { number } from '../../../domain/words.js';
import { toneOf } from '../parts/badge.js';
import { Breakdown } from '../parts/bars.js';
import { Switcher } from '../parts/form.js';
import { Export } from '../parts/links.js';
import { Failure } from '../parts/states.js';
import { useMay } from '../server/caller.js';
import { path } from '../server/http.js';
import { decide, useAction } from '../server/queries.js';
import type { Choice, ItemFilter, Report, RunView } from '../server/types.js';
import { ItemTable } from './item-table.js';
import { UnknownItems } from './unknown-items.js';

type Why = 'started_wrong' | 'changed_mind' | '';

interface Props {
  report: Report;
  /** The run whose items the report lists. */
  run: RunView | null;
  /** Of the question that it asks, if any. */
  digest: string | undefined;
  /** May ask before it sends a choice. */
  guard?(command: Choice['command'], send: () => void): void;
  /** Questions that take words for an answer. */
  children?: ReactNode;
}

export function ReportCard({ report, run, digest, guard = (_, send) => send(), children }: Props): ReactNode {
  const action = useAction();
  const headline = useRef<HTMLHeadingElement>(null);
  const [why, setWhy] = useState<Why>('');
  const mayDecide = useMay('approve');
  const asksWhy = mayDecide && run?.state === 'paused' && report.choices.some(({ command }) => 'runId' in command);
  const choose = (command: Choice['command']): void => guard(command, () => send(command));
  const send = (command: Choice['command']): void => {
    headline.current?.focus({ preventScroll: true });
    action.mutate(() => decide(asksWhy && why && 'runId' in command ? { ...command, why } : command));
  };
  const isPreview = run?.state === 'awaiting_approval';
  return (
    <section className={`card stack report ${digest ? 'asks' : ''}`} aria-label="Report">
      <h2 id="headline" ref={headline} tabIndex={-1} aria-live={run?.state === 'running' ? 'off' : 'polite'}>
        {report.headline}
      </h2>
      {run && !isPreview && <Progress run={run} />}
      <Facts facts={report.facts} run={run} />
      {isPreview && run.preview && <Breakdown preview={run.preview} />}
      {isPreview && run.notice && (
        <p className={`note ${run.policy === 'confirm_then_run' ? 'warn' : 'busy'}`}>{run.notice}</p>
      )}
      {run && mayDecide && <UnknownItems report={report} isBusy={action.isPending} choose={choose} />}
      {run && report.lists.length > 0 && <Lists key={digest} runId={run.id} lists={report.lists} />}
      {children}
      {asksWhy && (
        <div className="row">
          <span className="muted">For the stats:</span>
          <Switcher<Why>
            label="Why it was interrupted"
            value={why}
            onChange={(chosen) => setWhy(chosen === why ? '' : chosen)}
            options={[
              ['started_wrong', 'It started wrong'],
              ['changed_mind', 'I changed my mind'],
            ]}
          />
        </div>
      )}
      {!mayDecide && digest && <p className="note">This waits for someone who may approve.</p>}
      {mayDecide && (report.choices.length > 0 || action.error) && (
        <div className={run?.policy === 'confirm_then_run' ? 'choices final' : 'choices'}>
          <Failure error={action.error} lead="About your last choice:" />
          {report.choices.map(({ label, command }, index) => (
            <button
              key={`${digest} ${label}`}
              type="button"
              className={index === 0 && !['resolve', 'stop', 'abort'].includes(command.type) ? 'primary' : ''}
              disabled={action.isPending}
              // The second half of a double click could land on the answer to the next question.
              onClick={({ detail }) => detail < 2 && choose(command)}
            >
              {label}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}

/** Leaves out the lines that the card shows in another form. */
export function Facts({ facts, run }: { facts: string[]; run: RunView | null }): ReactNode {
  const charted = run?.state === 'awaiting_approval' ? (run.preview?.breakdown ?? []) : [];
  const starts = charted.map(({ field, values }) => `${field}: ${values[0]?.value} `);
  if (run && run.state !== 'awaiting_approval') starts.push('The rest: ');
  const shown = facts.filter((fact) => fact !== run?.notice && !starts.some((start) => fact.startsWith(start)));
  if (shown.length === 0) return null;
  return (
    <ul className="facts">
      {[...new Set(shown)].map((fact) => (
        <li key={fact} className={fact.startsWith('Warning:') ? 'note warn' : undefined}>
          {fact.startsWith(sqlLabel) ? <code className="sql">{fact.slice(sqlLabel.length)}</code> : fact}
        </li>
      ))}
    </ul>
  );
}

export interface List {
  title: string;
  total: number;
  filter: ItemFilter;
}

export function Lists({ runId, lists }: { runId: string; lists: List[] }): ReactNode {
  const [chosen, choose] = useState('');
  const list = lists.find(({ title }) => title === chosen) ?? lists[0];
  if (!list) return null;
  const options = lists.map(({ title, total }): [string, ReactNode] => [
    title,
    <>
      {title} <span className="count">{number(total)}</span>
    </>,
  ]);
  return (
    <div className="stack tight">
      <div className="heading">
        <Switcher label="Lists of items" options={options} value={list.title} onChange={choose} />
        <Export from={path`/runs/${runId}/export`} query={list.filter} />
      </div>
      <ItemTable key={list.title} runId={runId} {...list} />
    </div>
  );
}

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
