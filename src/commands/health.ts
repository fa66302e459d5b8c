import { HoldpointError } from '../domain/errors.js';
import { readNoWorker } from '../engine/views.js';
import { isRunning } from '../runtime/embedded/index.js';
import type { Context } from './context.js';

export interface Health {
  temporal: boolean;
  worker: boolean;
  temporalUi: string | null;
}

export async function readHealth({ engine, config, ledger }: Context): Promise<Health> {
  const temporalUi = engine.endpoint?.uiUrl ?? null;
  try {
    const workers = await engine.workers(2000);
    // The embedded server's workers are on this machine, and call themselves pid@host.
    const isEmbedded = config().temporal().address === null;
    const polls = workers.some((name) => !isEmbedded || isRunning(Number.parseInt(name, 10)));
    return { temporal: true, worker: polls && !(await readNoWorker(ledger)), temporalUi };
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    return { temporal: false, worker: false, temporalUi };
  }
}
