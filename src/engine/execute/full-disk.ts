import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../domain/errors.js';
import { activeStates } from '../../domain/run/run.js';
import type { Ledger } from '../../ledger/ledger.js';
import { isLedgerFull, LedgerFull } from '../../ledger/reserve.js';
import type { EngineContext } from '../attempt.js';
import { blockRun } from '../run-state.js';

const tryEveryMs = 200;

/** Does work that makes the ledger grow. It begins only with the reserve in place, and a full disk blocks the run. */
export async function whileThereIsRoom(
  context: EngineContext,
  runId: string,
  work: (context: EngineContext) => Promise<void>,
): Promise<void> {
  const { ledger } = context;
  const { reserve } = ledger;
  const { releases } = reserve;
  const checkRoom = (): void => {
    if (reserve.releases !== releases) throw new LedgerFull();
  };
  try {
    reserve.keep();
    await work({ ...context, heartbeat: (ms) => context.heartbeat(ms).then(checkRoom) });
    checkRoom();
  } catch (error) {
    if (!isLedgerFull(error)) throw error;
    // The workflow would do this too, but an embedded Temporal shares the disk.
    const { state } = await ledger.read(runId).load();
    if (activeStates.includes(state)) await blockRun(ledger, runId, state, messageOf(error));
  }
}

const waiting = new Map<string, number>();

/** Whether this process holds an outcome of the run for which the ledger has no room. */
export function waitsForRoom(runId: string): boolean {
  return waiting.has(runId);
}

/**
 * Stores the outcome of a call, however long the disk stays full. Only this process knows it, so a retry by Temporal
 * would make it unknown.
 */
export async function storeOutcome<T>({ reserve }: Ledger, runId: string, store: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await reserve.spendOn(store);
    } catch (error) {
      if (!isLedgerFull(error)) throw error;
      waiting.set(runId, (waiting.get(runId) ?? 0) + 1);
      await sleep(tryEveryMs);
      const others = (waiting.get(runId) ?? 1) - 1;
      if (others > 0) waiting.set(runId, others);
      else waiting.delete(runId);
    }
  }
}
