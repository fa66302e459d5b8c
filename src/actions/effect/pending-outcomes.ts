import { setTimeout as sleep } from 'node:timers/promises';
import { isLedgerFull } from '../../ledger/disk-reserve.js';
import type { Ledger } from '../../ledger/ledger.js';

const tryEveryMs = 200;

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
