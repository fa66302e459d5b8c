import type { EngineContext } from '../../actions/attempt.js';
import { messageOf } from '../../domain/errors.js';
import { activeStates } from '../../domain/run/run.js';
import { isLedgerFull, LedgerFull } from '../../ledger/disk-reserve.js';
import { blockRun } from '../run-state.js';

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
