import type { ReactNode } from 'react';
import { authorName } from '../../../domain/report/progress.js';
import { counted, number } from '../../../domain/words.js';
import { Badge, StateBadge } from '../parts/badge.js';
import { Failure } from '../parts/states.js';
import { linkTo } from '../route.js';
import { path } from '../server/http.js';
import { useLive } from '../server/queries.js';
import type { FullStep, PlanOutline, Step } from '../server/types.js';
import type { Intent } from './steering-dialog.js';
import type { Reorder } from './use-reorder.js';

interface Props {
  step: Step;
  isCurrent: boolean;
  reorder: Reorder | null;
  onToggle(): void;
  /** Its detail, if it is open. */
  children: ReactNode;
}

export function StepRow({ step, isCurrent, reorder, onToggle, children }: Props): ReactNode {
  const { id, struck, change } = step;
  const looks = [struck ? 'struck' : reorder?.classOf(id), step.state === 'empty' && 'hollow', isCurrent && 'current'];
  return (
    <div className={['step', ...looks].filter(Boolean).join(' ')} data-step={struck ? undefined : id}>
      <div className="step-head">
        {reorder && !struck && !step.begun ? (
          <button
            type="button"
            className="handle"
            aria-label={`Move ${id}`}
            title="Drag, or press the up and down arrows"
            {...reorder.handle(id)}
          />
        ) : (
          <span />
        )}
        <button type="button" className="summary" aria-expanded={Boolean(children)} onClick={onToggle}>
          <span className="row">
            <strong className="cut">{id}</strong>
            <code className="muted cut">{step.tool}</code>
            <StateBadge state={struck ? 'struck' : step.state} clean={step.run?.clean} />
            <Labels step={step} />
          </span>
          {!children && (
            <span className="muted gist">
              <span className="why cut">
                {step.whyLabel}: {step.why}
              </span>
              <span>by {step.by.role}</span>
            </span>
          )}
        </button>
      </div>
      {children}
      {step.decidedBy !== null && (
        <p className="change">
          {step.tool === 'ask' && step.state === 'done' ? 'Answered' : 'Approved'} by {step.decidedBy}
          {step.answer !== null && `: ${step.answer}`}
        </p>
      )}
      {change && (
        <p className="change">
          Changed by {authorName(change.by)}: {change.reason}
        </p>
      )}
      {step.addedFor !== null && (
        <p className="change">
          Added by {authorName(step.by)}: {step.addedFor}
        </p>
      )}
    </div>
  );
}

/** What a step has left in the world shows even once it is struck. */
function Labels({ step }: { step: Step }): ReactNode {
  const sum = (field: 'done' | 'undone' | 'owed' | 'unknown'): number =>
    step.traces.reduce((total, trace) => total + trace[field], 0);
  const isIrreversible = step.reach === 'irreversible';
  return (
    <>
      {sum('done') > 0 && (
        <Badge tone="busy">
          {isIrreversible ? `${number(sum('done'))} sent` : `${counted(sum('done'), 'write')} live`}
        </Badge>
      )}
      {sum('undone') > 0 && <Badge tone="other">{number(sum('undone'))} undone</Badge>}
      {sum('owed') > 0 && <Badge tone="warn">{number(sum('owed'))} still to undo or redo</Badge>}
      {sum('unknown') > 0 && <Badge tone="warn">{number(sum('unknown'))} may have been sent</Badge>}
      {!step.struck && (
        <>
          {isIrreversible && <Badge tone="bad">Cannot be undone</Badge>}
          {step.doubt !== null && <Badge tone="warn">? Output uncertain</Badge>}
          {step.assumes.length > 0 && <Badge tone="warn">Assumption</Badge>}
          {step.state === 'empty' && <Badge tone="warn">No tool can do this</Badge>}
          {step.needsApproval && !step.begun && <Badge>Needs approval</Badge>}
          {step.waitsFor.length > 0 && <Badge>Waits for {step.waitsFor.join(', ')}</Badge>}
          {step.checkpoint && <Badge>Checkpoint</Badge>}
          {step.draft && <Badge>Draft</Badge>}
        </>
      )}
    </>
  );
}

export interface Steering {
  open(intent: Intent): void;
  mayRewind: boolean;
  /** Makes the message box correct this step. */
  aimAt(step: string): void;
}

interface DetailProps {
  plan: PlanOutline;
  step: Step;
  steer: Steering | null;
}

/** Inputs and outputs can be large, so they are read only for an open row. */
export function StepDetail({ plan, step, steer }: DetailProps): ReactNode {
  const { data: full, error } = useLive<FullStep>(path`/plans/${plan.id}/steps/${step.number}`);
  const json = (value: unknown): ReactNode => value != null && <pre>{JSON.stringify(value, null, 2)}</pre>;
  const runIds = new Set([...step.traces.map(({ runId }) => runId), ...(step.run ? [step.run.id] : [])]);
  const facts: [string, ReactNode][] = [
    [step.whyLabel, step.why],
    ['Assumes', step.assumes.join('\n')],
    ['Needs', step.needs.join(', ')],
    ['Asks', step.question],
    ['Failed', step.problem],
    ['Uncertain', step.doubt],
    ['Input', json(full?.filledInput ?? full?.input)],
    [step.draft ? 'Output, a draft' : 'Output', json(full?.output)],
    ['Planned by', authorName(step.by)],
    [
      'Items',
      runIds.size > 0 &&
        [...runIds].map((id) => (
          <a key={id} href={linkTo('runs', id)}>
            {id}
          </a>
        )),
    ],
  ];
  return (
    <div className="detail stack tight">
      <dl className="values">
        {facts
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
      <Failure error={error} />
      {steer && !step.struck && (
        <div className="row">
          {step.correctable && (
            <button type="button" onClick={() => steer.aimAt(step.id)}>
              Correct…
            </button>
          )}
          <button type="button" disabled={!full} onClick={() => full && steer.open({ type: 'edit', step: full })}>
            Edit input…
          </button>
          {!step.begun && !step.needsApproval && (
            <button type="button" onClick={() => steer.open({ type: 'gate', step: step.id })}>
              Ask me first…
            </button>
          )}
          {step.checkpoint && steer.mayRewind && (
            <button type="button" onClick={() => steer.open({ type: 'rewind', to: step.id })}>
              Rewind to here…
            </button>
          )}
          <button type="button" onClick={() => steer.open({ type: 'drop', step: step.id })}>
            Drop…
          </button>
        </div>
      )}
    </div>
  );
}
