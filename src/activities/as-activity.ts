import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { HoldpointError, messageOf, TryLater } from '../domain/errors.js';
import { isLedgerFull } from '../ledger/reserve.js';
import { Superseded, type Surroundings } from '../selection/attempt.js';
import { ledgerFull } from '../workflows/messages.js';
import { NoAnswer } from './effects.js';
import { waitsForRoom } from './full-disk.js';
import { Refused } from './refused.js';

const heartbeatEveryMs = 250;
/** SQLite answers at once, so a loop over items would otherwise never give the event loop a turn. */
const breatheEveryMs = 5;

/**
 * Heartbeats while the work lasts, and tells Temporal whether its failure is worth another attempt. `stopping` says
 * that the worker shuts down, sooner than Temporal's cancellation does.
 */
export async function asActivity<T>(
  work: (breathe: Surroundings['breathe']) => Promise<T>,
  stopping?: AbortSignal,
): Promise<T> {
  const context = Context.current();
  const runId = context.info.workflowExecution?.workflowId ?? '';
  const heartbeats = setInterval(
    () => context.heartbeat(waitsForRoom(runId) ? ledgerFull : undefined),
    heartbeatEveryMs,
  );
  let breathed = performance.now();
  try {
    return await work(async (ms = 0) => {
      if (ms > 0 || performance.now() - breathed >= breatheEveryMs) {
        await (ms > 0 ? sleep(ms) : setImmediate());
        breathed = performance.now();
      }
      if (stopping?.aborted || context.cancellationSignal.aborted) throw new Superseded();
    });
  } catch (error) {
    throw ApplicationFailure.create({
      message: messageOf(error),
      type: error instanceof NoAnswer ? 'NoAnswer' : isLedgerFull(error) ? ledgerFull : 'HoldpointFailure',
      nonRetryable: lasts(error),
      nextRetryDelay: error instanceof TryLater ? error.waitMs : undefined,
    });
  } finally {
    clearInterval(heartbeats);
  }
}

function lasts(error: unknown): boolean {
  if (error instanceof Refused) return !error.temporary;
  return error instanceof HoldpointError && error.code !== 'unreachable';
}
