import type { Plan } from './plan.js';
import type { Replan } from './spec.js';
import type { StepView } from './step-view.js';

/** Why a plan turns to its model. `review` comes once every step is done, to find results that disagree. */
export type Trigger = 'goal' | 'failure' | 'surprise' | 'message' | 'review';

export interface Consultation {
  trigger: Trigger;
  /** What happened. It may quote a row, or an error that does. */
  detail: string;
  /** What the user has written since the planner's last turn. */
  messages: string[];
  plan: Pick<Plan, 'goal' | 'restatement' | 'checks' | 'conflicts'>;
  /** The outputs of the user's own tools and of drafts may hold row data, as may problems and results. */
  steps: StepView[];
  /** Why the plan cannot take a reply, in words that a model can repair it by; null if it can. */
  objectTo(reply: Replan): Promise<string | null>;
}

/** What plans need of a language model. Its methods end within a bounded time, and throw a `HoldpointError`. */
export interface Planner {
  /** Gives a reply that `objectTo` has passed. One with nothing to strike or add leaves the plan as it is. */
  consult(consultation: Consultation): Promise<Replan>;
  /** `connections` are those whose rows the prompt holds. It refuses if the config keeps any of them from the model. */
  draft(prompt: string, connections: readonly string[]): Promise<string>;
}

/** Stands for a file, another run, or the user's own code. Only `rowData: all` covers it. */
export const unknownOrigin = '*';
