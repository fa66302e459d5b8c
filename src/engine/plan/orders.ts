import { randomUUID } from 'node:crypto';
import { HoldpointError } from '../../domain/errors.js';
import type { ReadyCommand } from '../../domain/run/command.js';
import type { PlanTransaction } from '../../ledger/plan-transaction.js';
import { decideIn } from '../decide.js';

/** Decides for one of the plan's runs, in the plan's commit. A refusal is thrown, and takes that commit with it. */
export async function orderRun(
  tx: PlanTransaction,
  command: ReadyCommand,
  actor: string,
  secondPerson = false,
): Promise<void> {
  const reply = await tx.changeRun(command.runId, (run) =>
    decideIn(run, { ...command, id: randomUUID(), actor }, { secondPerson }),
  );
  if (!reply.accepted) throw new HoldpointError(reply.code, reply.message);
}
