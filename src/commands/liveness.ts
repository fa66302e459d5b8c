import { silentAfterMs } from '../engine/views.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Engine } from './temporal/client.js';

const beatEveryMs = 2000;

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
