import type { ReactNode } from 'react';
import { MessageBox } from '../parts/message-box.js';
import { path } from '../server/http.js';
import type { PlanOutline } from '../server/types.js';

interface Props {
  plan: PlanOutline;
  /** The id of the step that messages are for. Empty leaves that to the plan. */
  aim: string;
  onAim(step: string): void;
}

export function PlanMessageBox({ plan, aim, onAim }: Props): ReactNode {
  const ids = plan.steps.filter(({ correctable }) => correctable).map(({ id }) => id);
  const step = ids.includes(aim) ? aim : undefined;
  return (
    <MessageBox
      subject={path`/plans/${plan.id}`}
      step={step}
      notice="Any message pauses the plan. A step that cannot be undone finishes first."
      placeholder="Say what should change"
      offersPause={plan.state === 'running'}
    >
      {ids.length > 0 && (
        <label className="aim muted">
          Step to correct
          <select value={step ?? ''} onChange={({ target }) => onAim(target.value)}>
            <option value="">{plan.addressee === null ? 'None' : `${plan.addressee} (automatic)`}</option>
            {ids.map((id) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        </label>
      )}
    </MessageBox>
  );
}
