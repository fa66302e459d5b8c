import type { ReactNode } from 'react';
import { counted, number } from '../../../domain/words.js';
import { Badge, StateBadge } from '../parts/badge.js';
import type { Step } from '../server/types.js';
import type { Reorder } from './use-reorder.js';

export function nameOf({ role, name }: Step['by']): string {
  return role === 'agent' ? `the agent (${name})` : name;
}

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
      {change && (
        <p className="change">
          Changed by {nameOf(change.by)}: {change.reason}
        </p>
      )}
      {step.addedFor !== null && (
        <p className="change">
          Added by {nameOf(step.by)}: {step.addedFor}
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
