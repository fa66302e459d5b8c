import type { Command, Reply } from '../run/command.js';
import type { StoredMessage } from '../run/message.js';
import type { Revision } from '../run/revision.js';

export interface RunRecord {
  author: string;
  revisions: (Revision & { number: number; at: string })[];
  messages: StoredMessage[];
  /** Oldest first. */
  decisions: { command: Command; reply: Reply; at: string }[];
}

/** Who wrote the corrections among these messages. */
export function askersOf(messages: readonly StoredMessage[]): string[] {
  return [...new Set(messages.filter(({ unclear }) => unclear === null).map(({ actor }) => actor))];
}

/** Who asked for the writes of one revision, and who let them run. */
export function peopleBehind(run: RunRecord, number: number): { by: string; approvedBy: string | null } {
  const decisions = run.decisions.filter(({ reply }) => reply.accepted);
  const approval = decisions.find(({ command }) => command.type === 'approve');
  const revision = run.revisions.find((one) => one.number === number);
  // A revision is stored in the commit that accepts it.
  const accepted = decisions.findLastIndex(({ command, at }) => command.type === 'accept' && at === revision?.at);
  const acceptance = decisions[accepted];
  if (!revision || !acceptance) return { by: run.author, approvedBy: approval?.command.actor ?? null };

  // Formats 1 and 2 do not say who asked, so there it is whoever wrote since the decision before.
  const since = decisions[accepted - 1]?.at ?? '';
  const askers = revision.askedBy ?? askersOf(run.messages.filter(({ at }) => at > since && at <= revision.at));
  // A job that is corrected before its approval gets a new preview.
  const decisive = approval && approval.at > acceptance.at ? approval : acceptance;
  return { by: askers.join(', ') || acceptance.command.actor, approvedBy: decisive.command.actor };
}
