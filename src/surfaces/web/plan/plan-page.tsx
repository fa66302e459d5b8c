import { type ReactNode, useState } from 'react';
import { inWords } from '../../../domain/report/progress.js';
import { counted, number } from '../../../domain/words.js';
import { Badge, StateBadge } from '../parts/badge.js';
import { Form } from '../parts/form.js';
import { TemporalLink } from '../parts/links.js';
import { Failure, Unready } from '../parts/states.js';
import { useTitle } from '../route.js';
import { ReportCard } from '../run/report.js';
import { Suggestions } from '../run/suggestions.js';
import { useMay } from '../server/caller.js';
import { path, post } from '../server/http.js';
import { useAction, useFollow, useLive } from '../server/queries.js';
import type { Choice, PlanOutline } from '../server/types.js';
import { type Confirmation, ConfirmDialog, consequenceOf } from './confirm-dialog.js';
import { PlanHistory } from './plan-history.js';
import { PlanMessageBox } from './plan-message-box.js';
import { type Intent, SteeringDialog } from './steering-dialog.js';
import { StepList } from './step-list.js';
import type { Steering } from './step-row.js';

export function PlanPage({ id }: { id: string }): ReactNode {
  const subject = path`/plans/${id}`;
  const { data: plan, error } = useLive<PlanOutline>(`${subject}/outline`);
  const [intent, setIntent] = useState<Intent | null>(null);
  const [confirmation, setConfirmation] = useState<Confirmation | null>(null);
  const [aim, setAim] = useState('');
  const [mayPropose, mayDecide] = [useMay('propose'), useMay('approve')];
  useFollow(subject);
  useTitle(plan ? `${inWords(plan.state)}: ${plan.title}` : id);
  if (!plan) return <Unready error={error} />;
  const isOpen = plan.state !== 'accepted' && plan.state !== 'stopped';
  const guard = (command: Choice['command'], send: () => void): void => {
    const consequence = consequenceOf(command, plan);
    const title = plan.report.choices.find((choice) => choice.command === command)?.label ?? 'Decide this item';
    if (consequence === null) send();
    else setConfirmation({ title, consequence, send });
  };
  const steering: Steering = {
    open: setIntent,
    mayRewind: mayDecide,
    aimAt(step) {
      setAim(step);
      document.querySelector<HTMLElement>('.message-box input')?.focus();
    },
  };
  return (
    <>
      <div className="page wide">
        <div className="heading pinned">
          <div className="stack tight">
            <h1>{plan.restatement ?? plan.goal}</h1>
            <p className="row">
              <StateBadge state={plan.noWorker ? 'no_worker' : plan.state} clean={plan.clean} />
              {plan.marks.length > 0 && <Badge tone="warn">? Plan uncertain</Badge>}
              {plan.conflicts > 0 && <Badge tone="bad">{counted(plan.conflicts, 'unresolved conflict')}</Badge>}
              <span className="muted">
                {number(plan.done)} of {counted(plan.total, 'step')} done
              </span>
            </p>
          </div>
          {isOpen && mayDecide && (
            <button type="button" onClick={() => setIntent({ type: 'stop' })}>
              Stop…
            </button>
          )}
        </div>
        <div className="stack tight">
          <p className="row muted">
            {plan.restatement !== null && <span>Restated from: “{plan.goal}”</span>}
            {plan.approvedBy !== null && <span>Approved by {plan.approvedBy}</span>}
            <code>{id}</code>
            <TemporalLink id={id} />
          </p>
          {plan.marks.length > 0 && (
            <ul className="note warn" aria-label="Why the plan is uncertain">
              {plan.marks.map((mark) => (
                <li key={mark}>{mark}</li>
              ))}
            </ul>
          )}
        </div>
        <div className={plan.awaiting?.kind === 'plan' ? 'plan to-approve' : 'plan'}>
          <ReportCard
            report={plan.report}
            run={plan.run}
            digest={plan.awaiting?.digest}
            guard={guard}
            suggestions={<Suggestions subject={subject} view={plan} />}
          >
            <Questions plan={plan} mayAnswer={isOpen && mayDecide} />
          </ReportCard>
          <StepList plan={plan} steer={isOpen && mayPropose ? steering : null} />
        </div>
        <PlanHistory id={id} />
      </div>
      {isOpen && <PlanMessageBox plan={plan} aim={aim} onAim={setAim} />}
      {confirmation && <ConfirmDialog {...confirmation} onClose={() => setConfirmation(null)} />}
      {intent && <SteeringDialog plan={plan} intent={intent} onClose={() => setIntent(null)} />}
    </>
  );
}

/** What a button cannot answer: a step's question, and results that disagree. */
function Questions({ plan, mayAnswer }: { plan: PlanOutline; mayAnswer: boolean }): ReactNode {
  const { id, awaiting, disagreements } = plan;
  const action = useAction();
  const ask = (label: string, button: string, verb: string, about: object): ReactNode => (
    <Form
      key={JSON.stringify(about)}
      className="stack tight"
      onSubmit={({ text }) =>
        action.mutate(() => post(path`/plans/${id}/${verb}`, { ...about, text, digest: awaiting?.digest }))
      }
    >
      <label>
        {label}
        <textarea name="text" rows={2} required />
      </label>
      <button type="submit" className="primary" disabled={action.isPending}>
        {button}
      </button>
    </Form>
  );
  return (
    <>
      {mayAnswer && awaiting?.kind === 'question' && ask('Your answer', 'Answer', 'answer', { step: awaiting.step })}
      {disagreements.map(({ number, text, settled }) =>
        settled ? (
          <p key={number} className="muted">
            Conflict {number}: {text}. Settled by {settled.actor}: {settled.text}
          </p>
        ) : (
          <div key={number} className="stack tight">
            <p>{text}</p>
            {mayAnswer && ask('What holds?', `Settle conflict ${number}`, 'settle', { conflict: number })}
          </div>
        ),
      )}
      <Failure error={action.error} />
    </>
  );
}
