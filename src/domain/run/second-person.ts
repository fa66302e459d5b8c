import type { Command } from './command.js';
import type { Correction } from './correction.js';
import type { StoredMessage } from './message.js';
import type { Proposal, Run } from './run.js';

export interface Authorship {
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
  if (command.type === 'approve') {
    if (isActor(author)) return `${author} started it, so a second person must approve it`;
    return correctedBy.some(isActor) ? `${command.actor} corrected it, so a second person must approve it` : null;
  }
  if (command.type !== 'accept' || !run.proposal || onlyWritesLess(run.proposal, command.keepDone)) return null;
  // The approval is still to come, and cannot be the author's.
  if (!run.approved && isActor(author)) return null;
  const own = unanswered.find(({ actor, unclear }) => unclear === null && isActor(actor));
  return own ? `${own.actor} wrote the correction, so a second person must accept it` : null;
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

/** Nobody needs leave to do less than was approved. */
function onlyWritesLess({ corrections, tally }: Proposal, keepDone = false): boolean {
  return corrections.every(narrows) && (keepDone || tally.undo === 0);
}
