import type { PlanView } from '../../../client.js';
import type { ReadyPlanCommand } from '../../../domain/plan/command.js';
import { busyPlanStates } from '../../../domain/plan/situation.js';
import { present } from '../../../domain/report/report.js';
import { withPlanHints } from '../hints.js';
import { commandLine, listLines } from '../render.js';
import { itemsThatFit, wrapped } from '../screen.js';
import { headingLines, stepLines } from './steps.js';

/** Where the plan stands. With `holdpoint`, a list that is cut short names the command that shows all of it. */
export function standingLines(view: PlanView, holdpoint?: string): string[] {
  const { report, run } = withPlanHints(view);
  const items = holdpoint && run ? `${holdpoint} items ${run.id}` : undefined;
  const fitting = run ? itemsThatFit({ ...run.report, facts: report.facts }) : 0;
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
export function choiceLines(view: PlanView, holdpoint: string): string[] {
  const choices = view.report.choices.flatMap(({ label, command }) => [
    `  ${label}:`,
    `    ${holdpoint} ${'planId' in command ? planCommandLine(command) : commandLine(command)}`,
  ]);
  const hints = hintLines(view, holdpoint);
  return [...(choices.length > 0 ? ['', 'Choices', ...choices] : []), ...(hints.length > 0 ? ['', ...hints] : [])];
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

function planCommandLine(command: ReadyPlanCommand): string {
  const flags = present(
    command.type === 'resume' && command.accept && '--accept',
    command.type === 'resume' && command.keepDone && '--keep-done',
    command.type === 'resume' && command.unchanged && '--unchanged',
    command.type === 'rewind' && `--to ${command.to ?? 'start'}`,
    'undo' in command && (command.undo ? '--undo' : '--keep'),
    command.seen && `--digest ${command.seen}`,
    command.type === 'approve' && command.again && '--again',
  );
  return ['plan', command.type, command.planId, ...flags].join(' ');
}
