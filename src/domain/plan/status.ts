import { z } from 'zod';
import { totalOwed } from '../run/standing.js';
import { statusOf } from '../run/status.js';
import { shorten } from '../words.js';
import { activeSteps, openConflicts, type Plan } from './plan.js';
import { type Children, childOf, planStates, questionKinds, type Situation } from './situation.js';

/** Holds no input or output of any step, so it may enter workflow history. */
export const planStatusSchema = z.object({
  id: z.string(),
  title: z.string(),
  state: z.enum(planStates),
  /** Accepted, with every step done and the account of each closed. */
  clean: z.boolean(),
  awaiting: z.object({ kind: z.enum(questionKinds), step: z.string().nullable(), digest: z.string() }).nullable(),
  /** Of the steps that are not struck. */
  total: z.int(),
  done: z.int(),
  conflicts: z.int(),
});

export type PlanStatus = z.infer<typeof planStatusSchema>;

export function planStatusOf(plan: Plan, children: Children, { state, awaiting }: Situation): PlanStatus {
  const steps = activeSteps(plan);
  const done = steps.filter((step) => step.state === 'done');
  const isClosed = (): boolean =>
    done.length === steps.length &&
    [...children.values()].every(({ owed }) => totalOwed(owed) === 0) &&
    done.every((step) => {
      const run = childOf(step, children);
      return !run || statusOf(run).clean;
    });
  return {
    id: plan.id,
    title: shorten(plan.goal, 200),
    state,
    clean: state === 'accepted' && isClosed(),
    awaiting,
    total: steps.length,
    done: done.length,
    conflicts: openConflicts(plan).length,
  };
}

export function hasEnded({ state }: Pick<PlanStatus, 'state'>): boolean {
  return state === 'accepted' || state === 'stopped';
}

type Standing = { state: string; awaiting: { digest: string } | null };

/** Whether the plan is still where an event left it. It moves with its runs, a moment before the next is recorded. */
export function stillHolds(then: Standing, now: Standing): boolean {
  return then.state === now.state && then.awaiting?.digest === now.awaiting?.digest;
}

/** What the workflow does next, and shows meanwhile. */
export interface PlanNext {
  status: PlanStatus;
  /** The number of the latest event, if anyone is subscribed. */
  event?: number;
  work: 'execute' | 'consult' | 'wait' | 'end';
  step: string | null;
  /** By this a restored ledger is noticed. */
  effectRuns: number;
  /** The runs that are at work. `events` tells whether one has changed since its workflow was last woken. */
  active: { runId: string; title: string; events: number }[];
  /** The steps around the current one, for the Temporal UI. */
  outline: { id: string; tool: string; state: string; struck: boolean }[];
}
