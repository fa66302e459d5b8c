import { type ReactNode, useState } from 'react';
import { authorName } from '../../../domain/report/progress.js';
import { type Fields, FormDialog } from '../parts/form.js';
import { get, Problem, path, post } from '../server/http.js';
import { useLive } from '../server/queries.js';
import type { FullStep, PlanOutline, Step } from '../server/types.js';

export type Intent =
  | { type: 'stop' }
  | { type: 'rewind'; to: string | null }
  | { type: 'drop' | 'gate'; step: string }
  | { type: 'edit'; step: FullStep };

interface Props {
  plan: PlanOutline;
  intent: Intent;
  onClose(): void;
}

export function SteeringDialog({ plan, intent, onClose }: Props): ReactNode {
  // The command answers the plan as it stood when the dialog opened, or when it last said that the plan has changed.
  const [digest, setDigest] = useState(plan.awaiting?.digest);
  const { title, content, bodyOf } = formFor(plan, intent, digest);
  const send = async (fields: Fields): Promise<void> => {
    try {
      await post(path`/plans/${plan.id}/${intent.type}`, bodyOf(fields));
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'stale')) throw error;
      const { awaiting, report } = await get<PlanOutline>(path`/plans/${plan.id}/outline`);
      setDigest(awaiting?.digest);
      throw new Problem('stale', `Yours was not applied. If you still want it, send it again.\n${report.headline}`);
    }
  };
  return (
    <FormDialog title={title} onClose={onClose} send={send}>
      {content}
    </FormDialog>
  );
}

interface SteeringForm {
  title: string;
  content: ReactNode;
  bodyOf(fields: Fields): object | string;
}

const reasonField = (
  <label>
    Why (optional)
    <input name="reason" autoComplete="off" />
  </label>
);

function formFor(plan: PlanOutline, intent: Intent, digest: string | undefined): SteeringForm {
  switch (intent.type) {
    case 'gate':
      return {
        title: `Ask before step ${intent.step} runs`,
        bodyOf: () => ({ digest, step: intent.step }),
        content: (
          <>
            <p>The step then waits for its own approval each time. This cannot be switched off again.</p>
            <button type="submit" className="primary">
              Ask first
            </button>
          </>
        ),
      };
    case 'drop':
      return {
        title: `Drop step ${intent.step}`,
        bodyOf: ({ reason }) => ({ digest, step: intent.step, reason: reason?.trim() || undefined }),
        content: (
          <>
            <p>It stays in the plan, struck through.</p>
            {reasonField}
            <button type="submit" className="primary">
              Drop the step
            </button>
          </>
        ),
      };
    case 'edit':
      return {
        title: `Edit the input of ${intent.step.id}`,
        bodyOf({ input = '', reason }) {
          checkJson(input);
          const rest = JSON.stringify({ digest, step: intent.step.id, reason: reason?.trim() || undefined });
          // It goes as it was typed: parsing would round a long number, which the server refuses instead.
          return `{"input":${input},${rest.slice(1)}`;
        },
        content: <InputEditor plan={plan} step={intent.step} />,
      };
    case 'stop':
      return {
        title: 'Stop the plan',
        bodyOf: ({ writes }) => ({ undo: writes === 'undo' }),
        content: <Fate verb="Stop" whose="its" consequence="This ends the plan for good." />,
      };
    case 'rewind':
      return {
        title: `Rewind to ${intent.to === null ? 'the start' : `just after ${intent.to}`}`,
        bodyOf: ({ writes }) => ({ digest, to: intent.to, undo: writes === 'undo' }),
        content: (
          <Fate verb="Rewind" whose="their" consequence="The later steps become invalid, and need approval again." />
        ),
      };
  }
}

/** Asks what becomes of the writes. */
function Fate({ verb, whose, consequence }: Record<'verb' | 'whose' | 'consequence', string>): ReactNode {
  return (
    <>
      <p>{consequence} What was sent stays sent.</p>
      <div className="row">
        {['undo', 'keep'].map((writes) => (
          <button key={writes} type="submit" name="writes" value={writes}>
            {verb}, and {writes} {whose} writes
          </button>
        ))}
      </div>
    </>
  );
}

function InputEditor({ plan, step }: { plan: PlanOutline; step: FullStep }): ReactNode {
  const newer = plan.steps.find(({ id, struck, number }) => !struck && id === step.id && number !== step.number);
  return (
    <>
      <p>The step runs with the new input once you approve. What depended on it becomes invalid.</p>
      {newer && <NewerInput planId={plan.id} step={newer} />}
      <label>
        Input, as JSON
        <textarea
          name="input"
          className="code"
          rows={12}
          spellCheck={false}
          defaultValue={JSON.stringify(step.input, null, 2)}
        />
      </label>
      {reasonField}
      <button type="submit" className="primary">
        Save the input
      </button>
    </>
  );
}

function NewerInput({ planId, step }: { planId: string; step: Step }): ReactNode {
  const { data } = useLive<FullStep>(path`/plans/${planId}/steps/${step.number}`);
  return (
    <div className="stack tight">
      <p className="note warn">Meanwhile {authorName(step.by)} has changed this step. Saving replaces their input:</p>
      {data && <pre>{JSON.stringify(data.input, null, 2)}</pre>}
    </div>
  );
}

function checkJson(text: string): void {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The input is not JSON: ${(error as Error).message}. Nothing was changed.`);
  }
}
