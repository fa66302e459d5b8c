import { type ReactNode, useState } from 'react';
import { type Fields, FormDialog } from '../parts/form.js';
import { path, post } from '../server/http.js';
import type { PlanOutline } from '../server/types.js';

export type Intent =
  | { type: 'stop' }
  | { type: 'rewind'; to: string | null }
  | { type: 'drop'; step: string }
  | { type: 'edit'; step: string; input: unknown };

interface Props {
  plan: PlanOutline;
  intent: Intent;
  onClose(): void;
}

export function SteeringDialog({ plan, intent, onClose }: Props): ReactNode {
  // The command answers the plan as it stood when the dialog opened.
  const [digest] = useState(plan.awaiting?.digest);
  const to = path`/plans/${plan.id}/${intent.type}`;
  const reasonField = (
    <label>
      Why (optional)
      <input name="reason" autoComplete="off" />
    </label>
  );

  if (intent.type === 'drop') {
    const send = ({ reason }: Fields) => post(to, { digest, step: intent.step, reason: reason?.trim() || undefined });
    return (
      <FormDialog title={`Drop step ${intent.step}`} onClose={onClose} send={send}>
        <p>It stays in the plan, struck through.</p>
        {reasonField}
        <button type="submit" className="primary">
          Drop the step
        </button>
      </FormDialog>
    );
  }

  if (intent.type === 'edit') {
    const send = async ({ input = '', reason }: Fields) => {
      checkJson(input);
      const rest = JSON.stringify({ digest, step: intent.step, reason: reason?.trim() || undefined });
      // It goes as it was typed: parsing would round a long number, which the server refuses instead.
      return post(to, `{"input":${input},${rest.slice(1)}`);
    };
    return (
      <FormDialog title={`Edit the input of ${intent.step}`} onClose={onClose} send={send}>
        <p>The step runs with the new input once you approve. What depended on it becomes invalid.</p>
        <label>
          Input, as JSON
          <textarea
            name="input"
            className="code"
            rows={12}
            spellCheck={false}
            defaultValue={JSON.stringify(intent.input, null, 2)}
          />
        </label>
        {reasonField}
        <button type="submit" className="primary">
          Save the input
        </button>
      </FormDialog>
    );
  }

  const isStop = intent.type === 'stop';
  const verb = isStop ? 'Stop' : 'Rewind';
  const title = isStop ? 'Stop the plan' : `Rewind to ${intent.to === null ? 'the start' : `just after ${intent.to}`}`;
  const send = ({ writes }: Fields) => post(to, { undo: writes === 'undo', ...(!isStop && { digest, to: intent.to }) });
  return (
    <FormDialog title={title} onClose={onClose} send={send}>
      <p>
        {isStop ? 'The outputs so far stay as drafts.' : 'The later steps become invalid, and need approval again.'}{' '}
        What was sent stays sent.
      </p>
      <div className="row">
        <button type="submit" name="writes" value="undo">
          {verb}, and undo {isStop ? 'its' : 'their'} writes
        </button>
        <button type="submit" name="writes" value="keep">
          {verb}, and keep {isStop ? 'its' : 'their'} writes
        </button>
      </div>
    </FormDialog>
  );
}

function checkJson(text: string): void {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The input is not JSON: ${(error as Error).message}. Nothing was changed.`);
  }
}
