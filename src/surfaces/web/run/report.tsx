import { type ReactNode, useRef, useState } from 'react';
import { Breakdown } from '../parts/bars.js';
import { Failure } from '../parts/states.js';
import { Switcher } from '../parts/switcher.js';
import { decide, useAction } from '../server/queries.js';
import type { Choice, Report, RunView } from '../server/types.js';
import { Lists } from './lists.js';
import { Progress } from './progress.js';
import { UnknownItems } from './unknown-items.js';

type Why = 'started_wrong' | 'changed_mind' | '';

interface Props {
  report: Report;
  /** The run whose items the report lists. */
  run: RunView | null;
  /** Of the question that it asks, if any. */
  digest: string | undefined;
  /** Questions that take words for an answer. */
  children?: ReactNode;
}

export function ReportCard({ report, run, digest, children }: Props): ReactNode {
  const action = useAction();
  const headline = useRef<HTMLHeadingElement>(null);
  const [why, setWhy] = useState<Why>('');
  const asksWhy = run?.state === 'paused' && report.choices.some(({ command }) => 'runId' in command);
  const choose = (command: Choice['command']): void => {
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
      {run && <UnknownItems report={report} isBusy={action.isPending} choose={choose} />}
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
      {(report.choices.length > 0 || action.error) && (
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
          {fact}
        </li>
      ))}
    </ul>
  );
}
