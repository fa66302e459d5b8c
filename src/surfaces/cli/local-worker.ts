import { setTimeout as sleep } from 'node:timers/promises';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import type { Config } from '../../config/index.js';
import { markFinishing } from '../../runtime/embedded/index.js';
import { ActivityWatch } from '../../runtime/monitoring/activity-watch.js';
import { processRegistry } from '../../runtime/monitoring/metrics.js';
import { loggingTo } from '../../runtime/monitoring/temporal-log.js';
import { type RunningWorker, startWorker, type WorkerOptions } from '../../worker.js';
import type { Lifetime } from './lifetime.js';
import { warn } from './output.js';

const lookEveryMs = 200;
/** With nothing in hand, all is in the ledger, and only Temporal is still to be told. */
const patienceWithTemporalMs = 5000;

/** A worker inside a command that has a screen and signals of its own. It logs only trouble. */
export function startQuietWorker(options: WorkerOptions): Promise<RunningWorker> {
  Runtime.install({ logger: new DefaultLogger('WARN'), shutdownSignals: [] });
  return startWorker({ onNotice: warn, ...options });
}

/** Runs this process's worker until a signal comes and its work in hand is done. */
export async function runWorker(
  { config, log, signalled }: Lifetime,
  { adopt, onReady }: { adopt?: boolean; onReady(): unknown },
): Promise<void> {
  Runtime.install({ ...loggingTo(log), shutdownSignals: [] });
  const watch = new ActivityWatch(log, processRegistry());
  const interceptors = { activity: [watch.interceptor] };
  const worker = await startWorker({ config: config.file, adopt, interceptors, onNotice: warn });
  const ended = Promise.race([signalled.then(() => void worker.stop().catch(() => {})), worker.stopped]);
  try {
    await Promise.all([onReady(), ended]);
  } finally {
    await finish(config, worker, watch, log);
  }
}

async function finish(
  config: Config,
  worker: RunningWorker,
  watch: ActivityWatch,
  log: Lifetime['log'],
): Promise<void> {
  const stopped = worker.stop().then(() => true);
  let busyAt = performance.now();
  while (!(await Promise.race([stopped, sleep(lookEveryMs, false)]))) {
    if (watch.inHand > 0) {
      busyAt = performance.now();
      markFinishing(config.stateDirectory);
    } else if (performance.now() - busyAt > patienceWithTemporalMs) {
      log.warn({ event: 'notice' }, 'Temporal does not answer. The ledger has every result, so the worker ends');
      return;
    }
  }
}
