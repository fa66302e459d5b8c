import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { type EngineContext, Superseded } from '../actions/attempt.js';
import { waitsForRoom } from '../actions/effect/pending-outcomes.js';
import { NoAnswer, Refused } from '../actions/interruptions.js';
import { HoldpointError, messageOf, TryLater } from '../domain/errors.js';
import { isLedgerFull } from '../ledger/disk-reserve.js';
import type { Ledger } from '../ledger/ledger.js';
import { ledgerFull } from '../workflows/messages.js';

const heartbeatEveryMs = 250;
/** SQLite answers at once, so a loop over items would otherwise never give the event loop a turn. */
const yieldEveryMs = 5;
const causeIsInLedger = 'The step failed. Its cause may quote a row, so it is kept in the ledger.';

type Work<T> = (heartbeat: EngineContext['heartbeat']) => Promise<T>;

/** For work on the ledger alone. Its errors are about the ledger, so Temporal may hold their text. */
export function asActivity<T>(work: Work<T>): Promise<T> {
  return attempt(work, async (error) => error);
}

/**
 * For work that reaches a target, a model or the user's code, whose errors may quote rows. `stopping` says that the
 * worker shuts down, sooner than Temporal's cancellation does.
 */
export function asPrivateActivity<T>(ledger: Ledger, work: Work<T>, stopping?: AbortSignal): Promise<T> {
  const withhold = async (error: unknown, id: string): Promise<unknown> => {
    if (error instanceof NoAnswer || isLedgerFull(error)) return error;
    return ledger.reserve
      .spendOn(() => ledger.failures.store(id, messageOf(error)))
      .then(
        () => causeIsInLedger,
        (ledgerError: unknown) => ledgerError,
      );
  };
  return attempt(work, withhold, stopping);
}

/** The full cause of the failure that the workflow saw with this message. */
export async function causeOf(ledger: Ledger, id: string, message: string): Promise<string> {
  return (message === causeIsInLedger && (await ledger.failures.latest(id))) || message;
}

/** Heartbeats while the work lasts, and tells Temporal whether its failure is worth another attempt. */
async function attempt<T>(
  work: Work<T>,
  forHistory: (error: unknown, id: string) => Promise<unknown>,
  stopping?: AbortSignal,
): Promise<T> {
  const context = Context.current();
  const runId = context.info.workflowExecution?.workflowId ?? '';
  const heartbeats = setInterval(
    () => context.heartbeat(waitsForRoom(runId) ? ledgerFull : undefined),
    heartbeatEveryMs,
  );
  let yieldedAt = performance.now();
  try {
    return await work(async (ms = 0) => {
      if (ms > 0 || performance.now() - yieldedAt >= yieldEveryMs) {
        await (ms > 0 ? sleep(ms) : setImmediate());
        yieldedAt = performance.now();
      }
      if (stopping?.aborted || context.cancellationSignal.aborted) throw new Superseded();
    });
  } catch (error) {
    const shown = await forHistory(error, runId);
    throw ApplicationFailure.create({
      message: messageOf(shown),
      type: error instanceof NoAnswer ? 'NoAnswer' : isLedgerFull(shown) ? ledgerFull : 'HoldpointFailure',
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
