import type { Outcome } from '../../domain/effect/table.js';
import { onlyReads } from '../../domain/run/run.js';
import { duration } from '../../domain/words.js';
import type { Attempt } from '../attempt.js';

const lookEveryMs = 500;
/** Time for a call to heed its signal, or to return after all. */
const graceMs = 2000;

export interface LongCall {
  outcome: Outcome;
  /** Set if the call was given up while it still ran. */
  late?: Promise<Outcome>;
}

/**
 * Waits for a call that may take hours, and aborts its signal once it is no longer wanted. Neither a message nor a
 * worker's shutdown aborts one that has an effect, since that would turn a known outcome into an unknown one.
 */
export async function longCall(
  attempt: Attempt,
  timeoutMs: number,
  call: (signal: AbortSignal) => Promise<Outcome>,
): Promise<LongCall> {
  const controller = new AbortController();
  const timers: NodeJS.Timeout[] = [];
  let isInterrupted = false;
  const givenUp = new Promise<null>((resolve) => {
    controller.signal.addEventListener('abort', () => timers.push(setTimeout(resolve, graceMs, null)));
  });
  const look = async (): Promise<void> => {
    const run = await attempt.reader.load();
    if (run.fence === attempt.fence && !(onlyReads(run) && run.state !== 'running')) return;
    isInterrupted = onlyReads(run);
    controller.abort(new Error('the run no longer waits for it'));
  };
  timers.push(
    setTimeout(() => controller.abort(new Error(`it took over ${duration(timeoutMs)}`)), timeoutMs),
    setInterval(() => look().catch(() => {}), lookEveryMs),
  );
  try {
    const calling = call(controller.signal);
    const outcome = await Promise.race([calling, givenUp]);
    if (isInterrupted && outcome?.kind !== 'receipt') return { outcome: { kind: 'withdrawn' } };
    if (outcome) return { outcome };
    return { outcome: { kind: 'silence', cause: controller.signal.reason.message, returned: false }, late: calling };
  } finally {
    for (const timer of timers) clearTimeout(timer);
  }
}
