import type { PlanView } from '../../../client.js';
import { withPlanHints } from '../hints.js';
import { print, printJson } from '../output.js';
import type { Session } from '../session.js';
import { choiceLines, standingLines, wholePlanLines } from './report.js';

export function showPlan({ json, holdpoint }: Session, view: PlanView, full = false): void {
  if (json) printJson(withPlanHints(view));
  else print(...wholePlanLines(view, holdpoint, full), ...choiceLines(view, holdpoint));
}

/** Leaves the steps out, unless they are there to be approved. */
export function showStanding(session: Session, view: PlanView): void {
  const { json, holdpoint } = session;
  if (json || view.awaiting?.kind === 'plan') showPlan(session, view);
  else print(`Plan ${view.id}`, ...standingLines(view, holdpoint), ...choiceLines(view, holdpoint));
}
