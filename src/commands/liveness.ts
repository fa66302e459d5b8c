import { type NoWorker, noWorkerSince } from '../domain/no-worker.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Engine } from './temporal/client.js';

const beatEveryMs = 2000;
const silentAfterMs = 10_000;

/** Beats while this worker can reach Temporal, whatever its runs wait for. Returns the function that ends it. */
export async function startHeartbeat({ heartbeat }: Ledger, engine: Engine): Promise<() => void> {
  let [isBeating, hasEnded] = [false, false];
  const beat = async (): Promise<void> => {
    if (isBeating) return;
    isBeating = true;
    try {
      await engine.ping(silentAfterMs / 2);
      if (!hasEnded) await heartbeat.beat();
    } catch {
      // The missing beat is the report.
    }
    isBeating = false;
  };
  await beat();
  const timer = setInterval(beat, beatEveryMs).unref();
  return () => {
    hasEnded = true;
    clearInterval(timer);
  };
}

/** Null while a worker answers. It reads only the ledger, so it is quick also when Temporal is down. */
export async function readNoWorker({ heartbeat }: Ledger): Promise<NoWorker | null> {
  const last = await heartbeat.last();
  return last && last.ageMs < silentAfterMs ? null : noWorkerSince(last?.at ?? null);
}
