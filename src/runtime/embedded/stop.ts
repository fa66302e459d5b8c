import { terminate } from './processes.js';
import type { Say } from './programs.js';
import { readRecord, updateRecordAtStop, withRoleLock } from './record.js';
import { stopOtherServices } from './services.js';
import { stopOtherWorker } from './worker.js';

export interface Stopped {
  server: boolean;
  worker: boolean;
  /** The API and the bots, if they had a process of their own. */
  services?: true;
}

/** Stops the worker first, because it needs the server to report its last results. Never signals the caller itself. */
export async function stopEngine(stateDirectory: string, graceMs?: number, say?: Say): Promise<Stopped> {
  updateRecordAtStop(stateDirectory, () => ({ stopped: true }));
  // A request could start the worker again.
  const services = await stopOtherServices(stateDirectory, graceMs);
  const worker = await stopWorker(stateDirectory, graceMs, say);
  return { server: await stopServer(stateDirectory, graceMs), worker, ...(services && { services }) };
}

export function wasStopped(stateDirectory: string): boolean {
  return readRecord(stateDirectory).stopped ?? false;
}

async function stopWorker(stateDirectory: string, graceMs?: number, say?: Say): Promise<boolean> {
  // A foreground worker comes here when `holdpoint down` signals it, and must not wait for the lock that `down` holds.
  const { worker } = readRecord(stateDirectory);
  if (!worker || worker.pid === process.pid) return false;
  return withRoleLock(stateDirectory, 'worker', () => stopOtherWorker(stateDirectory, graceMs, say));
}

async function stopServer(stateDirectory: string, graceMs?: number): Promise<boolean> {
  if (!readRecord(stateDirectory).server) return false;
  return withRoleLock(stateDirectory, 'server', async () => {
    const { server } = readRecord(stateDirectory);
    if (server) await terminate(server, graceMs);
    return server !== null;
  });
}
