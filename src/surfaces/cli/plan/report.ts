import type { PlanView } from '../../../client.js';
import { busyPlanStates } from '../../../domain/plan/situation.js';
import { present } from '../../../domain/report/report.js';
import { menuOf } from '../../present/menu.js';
import { withPlanHints } from '../hints.js';
import { print, printJson } from '../output.js';
import { choiceLines, itemsThatFit, listLines, paragraph, wrapped } from '../render.js';
import type { Session } from '../session.js';
import { headingLines, stepLines } from './steps.js';

/** Where the plan stands. With `holdpoint`, a list that is cut short names the command that shows all of it. */
export function standingLines(view: PlanView, holdpoint?: string): string[] {
  const { report, run } = withPlanHints(view);
  const items = holdpoint && run ? `${holdpoint} items ${run.id}` : undefined;
  const fitting = run ? itemsThatFit({ ...run.report, facts: report.facts, choices: menuOf(run) }) : 0;
  return [
    report.headline,
    ...report.facts.flatMap((fact) => wrapped(`  ${fact}`)),
    ...report.lists.flatMap((list) => listLines({ ...list, first: list.first.slice(0, fitting) }, items)),
  ];
}

export function wholePlanLines(view: PlanView, holdpoint?: string, full = false): string[] {
  return [...headingLines(view), ...stepLines(view, full), '', ...standingLines(view, holdpoint)];
}

/** The steps are worth their room where the question is about all of them. */
export function questionLines(view: PlanView, holdpoint?: string): string[] {
  const isAboutAll = !view.awaiting || view.awaiting.kind === 'plan' || view.awaiting.kind === 'acceptance';
  return isAboutAll ? wholePlanLines(view, holdpoint) : [...headingLines(view), '', ...standingLines(view, holdpoint)];
}

/** A command line for each choice, and the commands that need words of the user's own. */
function nextLines(view: PlanView, holdpoint: string): string[] {
  return [...choiceLines(view, holdpoint), ...paragraph(hintLines(view, holdpoint))];
}

export function hintLines({ id, state, awaiting, steps, disagreements }: PlanView, holdpoint: string): string[] {
  const plan = `${holdpoint} plan`;
  const conflict = disagreements.find(({ settled }) => !settled);
  const hasFailed = steps.some((step) => step.id === awaiting?.step && step.problem && !step.struck);
  const canRewind = awaiting?.kind === 'acceptance' || (awaiting?.kind === 'decision' && conflict);
  return present(
    awaiting?.kind === 'plan' && `To change it first: ${plan} move, drop, gate or edit`,
    awaiting?.kind === 'question' && `To answer: ${plan} answer ${id} ${awaiting.step} "…"`,
    hasFailed && `To mend it: ${plan} edit ${id} ${awaiting?.step} --input '{…}'`,
    awaiting && conflict && `To settle it: ${plan} settle ${id} ${conflict.number} "which result holds, and why"`,
    canRewind && `To rewind: ${plan} rewind ${id} --to STEP (--undo | --keep)`,
    state === 'paused' && `To send a correction: ${plan} say ${id} [--step STEP] "…"`,
    state === 'running' && `To interrupt: ${plan} say ${id} "what is wrong"`,
    busyPlanStates.includes(state) && `To follow it: ${plan} wait ${id}`,
  );
}

export function showPlan({ json, holdpoint }: Session, view: PlanView, full = false): void {
  if (json) printJson(withPlanHints(view));
  else print(...wholePlanLines(view, holdpoint, full), ...nextLines(view, holdpoint));
}

/** Leaves the steps out, unless they are there to be approved. */
export function showStanding(session: Session, view: PlanView): void {
  const { json, holdpoint } = session;
  if (json || view.awaiting?.kind === 'plan') showPlan(session, view);
  else print(`Plan ${view.id}`, ...standingLines(view, holdpoint), ...nextLines(view, holdpoint));
}
