import type { Command } from './command.js';
import type { StoredMessage } from './message.js';
import type { Proposal, Run } from './run.js';

export interface Authorship {
  /** Who started the run. */
  author: string;
  unanswered: readonly StoredMessage[];
}

/** People are told apart by name, ignoring case. */
export function isAmong(actor: string, names: readonly string[]): boolean {
  return names.some((name) => name.toLowerCase() === actor.toLowerCase());
}

/** Why this person may not give this command where each change needs two people, or null if they may. */
export function secondPersonObjection(run: Run, command: Command, { author, unanswered }: Authorship): string | null {
  const isActor = (name: string): boolean => isAmong(command.actor, [name]);
  if (command.type === 'approve') {
    return isActor(author) ? `${author} started it, so a second person must approve it` : null;
  }
  if (command.type !== 'accept' || !run.proposal || onlyWritesLess(run.proposal, command.keepDone)) return null;
  // The approval is still to come, and cannot be the author's.
  if (!run.approved && isActor(author)) return null;
  const own = unanswered.find(({ actor, unclear }) => unclear === null && isActor(actor));
  return own ? `${own.actor} wrote the correction, so a second person must accept it` : null;
}

/** Nobody needs leave to do less than was approved. */
function onlyWritesLess({ corrections, tally }: Proposal, keepDone = false): boolean {
  const narrows = corrections.every(({ where, include, set }) => [where, include, set].every((part) => !part));
  return narrows && (keepDone || tally.undo === 0);
}
