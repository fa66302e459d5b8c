import type { Command, Reply } from '../domain/run/command.js';
import { decide } from '../domain/run/decide.js';
import { revise } from '../domain/run/revision.js';
import { correctorsOf, secondPersonObjection } from '../domain/run/second-person.js';
import type { RunTransaction } from '../ledger/transaction.js';
import { objectionOfItems, resolveItems } from './item-decisions.js';

interface Conditions {
  /** Whoever approves must be another than the author. */
  secondPerson?: boolean;
  /** Why the run's plan is against the command. */
  ofPlan?: string | null;
}

/** The one compare-and-set of a decision. */
export async function decideIn(
  tx: RunTransaction,
  command: Command,
  { secondPerson, ofPlan }: Conditions = {},
): Promise<Reply> {
  const [earlier] = await tx.decisions(command.id);
  if (earlier) return earlier.reply;
  const { proposal, answered } = tx.run;
  const ofPerson = secondPerson ? await objectionToPerson(tx, command) : null;
  const { run, reply } = decide(tx.run, command, ofPlan ?? ofPerson ?? (await objectionOfItems(tx, command)));
  tx.run = run;
  await tx.addDecision(command, reply);
  if (reply.accepted) await resolveItems(tx, command);
  if (reply.accepted && command.type === 'accept' && proposal) {
    const revision = await tx.revision();
    const correctedBy = [
      ...new Set([...(revision.correctedBy ?? []), ...correctorsOf(proposal, await tx.messages(answered))]),
    ];
    await tx.addRevision({ ...revise(revision, proposal.corrections), correctedBy });
  }
  return reply;
}

async function objectionToPerson(tx: RunTransaction, command: Command): Promise<string | null> {
  const { author } = await tx.definition();
  const { correctedBy = [] } = await tx.revision();
  return secondPersonObjection(tx.run, command, {
    author,
    correctedBy,
    unanswered: await tx.messages(tx.run.answered),
  });
}
