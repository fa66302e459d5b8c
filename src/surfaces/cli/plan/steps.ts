import type { PlanView } from '../../../client.js';
import { isRecord, type Json } from '../../../domain/json.js';
import type { Author } from '../../../domain/plan/spec.js';
import type { StepView } from '../../../domain/plan/step-view.js';
import { settlementLines, traceLine } from '../../../domain/report/plan-report.js';
import { progressInWords } from '../../../domain/report/progress.js';
import { present } from '../../../domain/report/report.js';
import { number, shorten } from '../../../domain/words.js';
import { paragraph, wrapped } from '../render.js';

const indent = '     ';
const longestValue = 300;

function authorInWords({ role, name }: Author): string {
  return `${role === 'agent' ? 'the agent' : 'the user'} (${name})`;
}

/** The goal, how it was understood, and all that bears on the plan as a whole. */
export function headingLines({ id, goal, restatement, marks, steps }: PlanView): string[] {
  const irreversible = steps.filter(({ reach, struck }) => reach === 'irreversible' && !struck);
  return present(
    `Plan ${id}`,
    `Goal: ${goal}`,
    restatement && `Understood as: ${restatement}`,
    ...marks.map((mark) => `! ${mark}`),
    irreversible.length > 0 && `Cannot be undone: ${irreversible.map(({ id, tool }) => `${id} (${tool})`).join(', ')}`,
  ).flatMap((line) => wrapped(line));
}

/** With `full`, long inputs and outputs are not cut short. */
export function stepLines({ steps, checks, disagreements }: PlanView, full = false): string[] {
  let place = 0;
  const findings = [
    ...checks.map(({ name, equal }) => `Check "${name}": ${equal.join(' = ')}`),
    ...settlementLines(disagreements),
  ];
  return [
    ...steps.flatMap((step) => ['', ...(step.struck ? struckLines(step) : liveLines(step, ++place, full))]),
    ...paragraph(findings.flatMap((line) => wrapped(line))),
  ];
}

function details(...lines: (string | false | null)[]): string[] {
  return present(...lines).flatMap((line) => wrapped(`${indent}${line}`));
}

/** Its last line is the reason, which so stands between it and the step that replaces it. */
function struckLines({ id, tool, why, whyLabel, input, traces, change }: StepView): string[] {
  return [
    `  x  ~~${id} (${tool})~~  struck`,
    ...details(
      `~~${whyLabel}: ${why}~~`,
      hasContent(input) && `~~Input: ${valueInWords(input, false)}~~`,
      ...traces.map(traceLine),
      change && `=> Changed by ${authorInWords(change.by)}: ${change.reason}`,
    ),
  ];
}

function liveLines(step: StepView, place: number, full: boolean): string[] {
  const { id, tool, state, needs, waitsFor, output, run, by, decidedBy } = step;
  const input = step.filledInput ?? step.input;
  const had = needs.filter((need) => !waitsFor.includes(need));
  const decided = tool === 'ask' ? 'answered' : 'approved';
  return [
    `${`${place}.`.padStart(4)} ${id} (${tool})  ${stateInWords(step)}${tagsOf(step)
      .map((tag) => `  [${tag}]`)
      .join('')}`,
    ...details(
      step.addedFor && `Added because: ${step.addedFor}`,
      `${step.whyLabel}: ${step.why}`,
      ...step.assumes.map((assumption) => `Assumes: ${assumption}`),
      had.length > 0 && `Needs the output of: ${had.join(', ')}`,
      waitsFor.length > 0 && `Waits for the output of: ${waitsFor.join(', ')}`,
      step.question ? `Asks: ${step.question}` : hasContent(input) && `Input: ${valueInWords(input, full)}`,
      output !== null && `Output${step.draft ? ' (draft)' : ''}: ${outputInWords(step, full)}`,
      output === null && run && `Run ${run.id}: ${progressInWords(run)}`,
      step.doubt && `? Uncertain: ${step.doubt}`,
      step.problem && `Problem: ${step.problem}`,
      ...step.traces.map(traceLine),
      state === 'empty' && 'No tool can do this, so it is left to you.',
      `Planned by ${authorInWords(by)}${decidedBy === null ? '' : `; ${decided} by ${decidedBy}`}`,
    ),
  ];
}

function stateInWords({ state, reach, traces }: StepView): string {
  const isSent = reach === 'irreversible' && traces.some(({ done }) => done > 0);
  if (isSent && state !== 'running') return state === 'done' ? 'sent' : `${state.replace('_', ' ')}, but already sent`;
  return state.replace('_', ' ');
}

function tagsOf({ reach, needsApproval, decidedBy, state, assumes, doubt }: StepView): string[] {
  return present(
    reach === 'irreversible' && 'irreversible',
    needsApproval && decidedBy === null && (state === 'pending' || state === 'invalid') && 'needs its own approval',
    assumes.length > 0 && 'assumption',
    doubt && 'uncertain',
  );
}

function hasContent(input: Json): boolean {
  return JSON.stringify(input) !== '{}';
}

function valueInWords(value: Json, full: boolean): string {
  const text = JSON.stringify(value);
  return full ? text : shorten(text, longestValue);
}

/** The output of a run is mostly zeros. */
function outputInWords({ output }: StepView, full: boolean): string {
  if (full || !isRecord(output) || typeof output.run !== 'string' || typeof output.count !== 'number') {
    return valueInWords(output, full);
  }
  const counts = Object.entries(output.counts ?? { selected: output.count }).filter(
    ([state, count]) => count !== 0 || state === 'done' || state === 'selected',
  );
  const result = output.result ? `; result ${valueInWords(output.result, false)}` : '';
  return `${counts.map(([state, count]) => `${number(Number(count))} ${state}`).join(', ')}${result} (run ${output.run})`;
}
