import type { ReactNode } from 'react';
import { Failure } from '../parts/states.js';
import { linkTo } from '../route.js';
import { path, post } from '../server/http.js';
import { type Action, useLive } from '../server/queries.js';
import type { FullStep, PlanOutline, Step } from '../server/types.js';
import type { Intent } from './steering-dialog.js';
import { nameOf } from './step-row.js';

interface Props {
  plan: PlanOutline;
  step: Step;
  steer: ((intent: Intent) => void) | null;
  action: Action;
}

/** Inputs and outputs can be large, so they are read only for an open row. */
export function StepDetail({ plan, step, steer, action }: Props): ReactNode {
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
    ['Planned by', nameOf(step.by)],
    ['Decided by', step.decidedBy],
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
  const gate = (): Promise<unknown> =>
    post(path`/plans/${plan.id}/gate`, { step: step.id, digest: plan.awaiting?.digest });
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
          <button
            type="button"
            disabled={!full}
            onClick={() => steer({ type: 'edit', step: step.id, input: full?.input })}
          >
            Edit input…
          </button>
          {!step.begun && !step.needsApproval && (
            <button type="button" disabled={action.isPending} onClick={() => action.mutate(gate)}>
              Ask me first
            </button>
          )}
          {step.checkpoint && (
            <button type="button" onClick={() => steer({ type: 'rewind', to: step.id })}>
              Rewind to here…
            </button>
          )}
          <button type="button" onClick={() => steer({ type: 'drop', step: step.id })}>
            Drop…
          </button>
        </div>
      )}
    </div>
  );
}
