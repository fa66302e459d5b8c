import { barePause } from '../run/message.js';
import { isAmong } from '../run/second-person.js';
import type { Revised } from './log.js';
import { type Plan, type Step, stepNamed } from './plan.js';
import { sourcesOf } from './spec.js';

/** Who stands behind the steps that a change adds. The model writes for everyone whose words it was given. */
export function authorsOf(plan: Plan, { consulted, by }: Revised, struck: readonly Step[]): string[] {
  if (!consulted) return [by.name];
  const messages = plan.messages.slice(plan.answered).filter(({ text }) => !barePause.test(text));
  return [
    ...new Set([
      plan.actor,
      ...messages.map(({ actor }) => actor),
      ...plan.steps.flatMap(answererOf),
      ...struck.flatMap(({ authors }) => authors),
    ]),
  ];
}

function answererOf({ spec, state, decidedBy }: Step): string[] {
  return spec.tool === 'ask' && state === 'done' && decidedBy !== null ? [decidedBy] : [];
}

/** Who has chosen the step's rows or values: its authors, and whoever shaped an output that it reads. */
export function shapersOf(plan: Plan, step: Step): string[] {
  const upstream = sourcesOf(step.spec).flatMap((id) => stepNamed(plan, id)?.shapedBy ?? []);
  return [...new Set([...step.authors, ...answererOf(step), ...upstream])];
}

/** Why this person may not approve the step's preview where each change needs two people, or null if they may. */
export function objectionToApprover(plan: Plan, step: Step, actor: string): string | null {
  if (!isAmong(actor, shapersOf(plan, step))) return null;
  const source = sourcesOf(step.spec).find((id) => isAmong(actor, stepNamed(plan, id)?.shapedBy ?? []));
  const part = isAmong(actor, step.authors) ? 'planned' : `shaped the output of ${source}, which is read by`;
  return `${actor} ${part} step ${step.spec.id}, so a second person must approve it`;
}
