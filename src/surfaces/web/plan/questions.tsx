import type { ReactNode } from 'react';
import { Form } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { path, post } from '../server/http.js';
import { useAction } from '../server/queries.js';
import type { PlanOutline } from '../server/types.js';

/** What a button cannot answer: a step's question, and results that disagree. */
export function Questions({ plan: { id, awaiting, disagreements } }: { plan: PlanOutline }): ReactNode {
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
      {awaiting?.kind === 'question' && ask('Your answer', 'Answer', 'answer', { step: awaiting.step })}
      {disagreements.map(({ number, text, settled }) =>
        settled ? (
          <p key={number} className="muted">
            Conflict {number}, settled by {settled.actor}: {settled.text}
          </p>
        ) : (
          <div key={number} className="stack tight">
            <p>{text}</p>
            {ask('What holds?', `Settle conflict ${number}`, 'settle', { conflict: number })}
          </div>
        ),
      )}
      <Failure error={action.error} />
    </>
  );
}
