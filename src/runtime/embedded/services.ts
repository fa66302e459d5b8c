import { setTimeout as sleep } from 'node:timers/promises';
import { identify, isAlive, launch, startFailure, startLog, terminate } from './processes.js';
import {
  isOutdated,
  readRecord,
  type ServicesRecord,
  updateRecord,
  updateRecordAtStop,
  withRoleLock,
} from './record.js';

export type ListedServices = NonNullable<ServicesRecord['listed']>;

export interface EnsureServicesOptions {
  stateDirectory: string;
  /** A background process that differs in any of these entries is replaced. */
  fingerprint: Record<string, string>;
  /** Must call `adoptServices` once it serves. */
  command: string[];
  cwd: string;
}

const readyWithinSeconds = 60;

/** The API and the bots get a process of their own, so that a message is stored also while no worker is up. */
export function ensureServices(options: EnsureServicesOptions): Promise<ListedServices> {
  const { stateDirectory, fingerprint, command, cwd } = options;
  return withRoleLock(stateDirectory, 'services', async () => {
    const seen = readRecord(stateDirectory).services;
    if (seen?.listed && !isOutdated(seen.fingerprint, fingerprint)) return seen.listed;
    if (seen) await terminate(seen);
    const logFile = startLog(stateDirectory, 'services');
    const started = await launch({ command, cwd, logFile }, (id) =>
      updateRecord(stateDirectory, () => ({ services: { ...id, fingerprint, listed: null } })),
    );
    for (const deadline = Date.now() + readyWithinSeconds * 1000; isAlive(started) && Date.now() < deadline; ) {
      const listed = readRecord(stateDirectory).services?.listed;
      if (listed) return listed;
      await sleep(40);
    }
    await terminate(started);
    throw startFailure('The worker is up, but the API and the bots did not start.', logFile);
  });
}

/** Records the calling process as the one that serves. Returns the function that gives that up. */
export function adoptServices(stateDirectory: string, listed: ListedServices): () => void {
  const self = identify(process.pid);
  updateRecord(stateDirectory, ({ services }) => ({
    services: self && { ...self, fingerprint: services?.pid === self.pid ? services.fingerprint : null, listed },
  }));
  return () => {
    updateRecordAtStop(stateDirectory, ({ services }) => (services?.pid === process.pid ? { services: null } : {}));
  };
}

/** Says whether there were any to stop. Those in this process, or in the worker's, end with it. */
export async function stopOtherServices(stateDirectory: string, graceMs?: number): Promise<boolean> {
  const { services, worker } = readRecord(stateDirectory);
  if (!services || services.pid === process.pid || services.pid === worker?.pid) return false;
  await terminate(services, graceMs);
  return true;
}
