import { addressesOf } from './ports.js';
import { readRecord } from './record.js';

export interface EngineStatus {
  server: { pid: number; address: string; uiUrl: string } | null;
  worker: { pid: number } | null;
}

/** The project's live processes. Asks the operating system only, so it is quick and changes nothing. */
export function engineStatus(stateDirectory: string): EngineStatus {
  const { server, ports, worker, creatingDatabase } = readRecord(stateDirectory);
  return {
    // Nobody may put work into a database that the next start would discard as half made.
    server: server && ports && !creatingDatabase ? { pid: server.pid, ...addressesOf(ports) } : null,
    worker: worker && { pid: worker.pid },
  };
}
