// The second person: with `approval.secondPerson`, whoever shaped a change may not be the one who approves it.
// That holds for a run, a correction, a plan and each of its steps.

import type { Revised } from '../plan/log.js';
import { type Ending, type Plan, type Step, stepNamed } from '../plan/plan.js';
import { sourcesOf } from '../plan/spec.js';
import type { Command } from '../run/command.js';
import type { Correction } from '../run/correction.js';
import { barePause, type StoredMessage } from '../run/message.js';
import type { Proposal, Run } from '../run/run.js';

interface Authorship {
  /** Who started the run. */
  author: string;
  correctedBy: readonly string[];
  unanswered: readonly StoredMessage[];
}

/** People are told apart by name, ignoring case. */
export function isAmong(actor: string, names: readonly string[]): boolean {
  return names.some((name) => name.toLowerCase() === actor.toLowerCase());
}

/** Why this person may not give this command where each change needs two people, or null if they may. */
export function secondPersonObjection(
  run: Run,
  command: Command,
  { author, correctedBy, unanswered }: Authorship,
): string | null {
  const isActor = (name: string): boolean => isAmong(command.actor, [name]);
  if (command.type === 'approve' || standsForApproval(run, command)) {
    if (isActor(author)) return `${author} started it, so a second person must approve it`;
    return correctedBy.some(isActor) ? `${command.actor} corrected it, so a second person must approve it` : null;
  }
  if (command.type !== 'accept' || !run.proposal || onlyWritesLess(run.proposal, command.keepDone)) return null;
  // The approval is still to come, and cannot be the author's.
  if (!run.approved && isActor(author)) return null;
  const own = unanswered.find(({ actor, unclear }) => unclear === null && isActor(actor));
  return own ? `${own.actor} wrote the correction, so a second person must accept it` : null;
}

/** After a restore, the first call of a run that nobody approved comes from one of these commands. */
function standsForApproval({ effects }: Run, command: Command): boolean {
  if (!effects?.unapproved) return false;
  return command.type === 'resolve'
    ? command.outcome === 'repeat'
    : command.type === 'resume' && effects.replay !== 'unsafe';
}

/** Who wrote those of the proposal's corrections that do more than leave items out. */
export function correctorsOf({ corrections }: Proposal, unanswered: readonly StoredMessage[]): string[] {
  // Each message that is not marked as unclear has given one correction.
  const understood = unanswered.filter(({ unclear }) => unclear === null);
  return understood.filter((_, index) => !narrows(corrections[index] ?? {})).map(({ actor }) => actor);
}

function narrows({ where, include, set }: Correction): boolean {
  return !where && !include && !set;
}

/** Doing less than was approved needs no second person. */
function onlyWritesLess({ corrections, tally }: Proposal, keepDone = false): boolean {
  return corrections.every(narrows) && (keepDone || tally.undo === 0);
}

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

/** Why this person may not approve the plan's steps where each change needs two people, or null if they may. */
export function objectionToPlanApprover({ proposedBy }: Plan, actor: string): string | null {
  return isAmong(actor, [proposedBy]) ? `${actor} proposed its steps, so a second person must approve it` : null;
}

/** An agent's change that only reads may go on unapproved. Any caller can claim that role, so with two people none may. */
export function isTrustedAgent({ by, secondPerson }: Revised): boolean {
  return by.role === 'agent' && !secondPerson;
}

/** Whether a rewind or a stop may accept the undo that it has proposed. */
export function acceptsOwnUndo(ending: Ending | null): boolean {
  return !ending?.secondPerson;
}
