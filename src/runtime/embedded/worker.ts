import { rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { builtCli } from '../../config/installation.js';
import {
  identify,
  isAlive,
  launch,
  logFileOf,
  type ProcessId,
  readLog,
  startFailure,
  startLog,
  terminate,
} from './processes.js';
import type { Say } from './programs.js';
import {
  type EngineRecord,
  isOutdated,
  readRecord,
  updateRecord,
  updateRecordAtStop,
  type WorkerRecord,
  withRoleLock,
} from './record.js';

export interface EnsureWorkerOptions {
  stateDirectory: string;
  /** What a worker cannot reload, such as its environment. One that differs in any of these entries is replaced. */
  fingerprint: Record<string, string>;
  configFile: string;
  /** The script to run in place of the built CLI. */
  script?: string;
}

export interface RunningWorker {
  pid: number;
  started: boolean;
}

const readyLine = 'Worker ready';
const readyWithinSeconds = 60;

export async function ensureWorker(options: EnsureWorkerOptions): Promise<RunningWorker> {
  const { stateDirectory, fingerprint } = options;
  const seen = usableWorker(readRecord(stateDirectory), fingerprint);
  if (seen?.ready) return { pid: seen.pid, started: false };

  return withRoleLock(stateDirectory, 'worker', async () => {
    // One that is not ready yet was started by a caller who has been killed since.
    const worker = usableWorker(readRecord(stateDirectory), fingerprint);
    if (worker && (worker.ready || (await becomesReady(stateDirectory, worker)))) {
      return { pid: worker.pid, started: false };
    }
    await stopOtherWorker(stateDirectory);
    return { pid: await startWorker(options), started: true };
  });
}

/** Makes the calling process the project's worker, in place of any other. Returns the function that gives that up. */
export async function adoptWorker(stateDirectory: string): Promise<() => void> {
  const self = identify(process.pid);
  // A process that ensureWorker started is recorded already, and its starter holds the lock until it is ready.
  if (self && readRecord(stateDirectory).worker?.pid !== self.pid) {
    await withRoleLock(stateDirectory, 'worker', async () => {
      await stopOtherWorker(stateDirectory);
      recordWorker(stateDirectory, { ...self, fingerprint: null, ready: true });
    });
  }
  return () => {
    updateRecordAtStop(stateDirectory, ({ worker }) => (worker?.pid === process.pid ? { worker: null } : {}));
  };
}

/** Stops the project's worker unless that is this very process, and says whether there was one to stop. */
export async function stopOtherWorker(stateDirectory: string, graceMs?: number, say?: Say): Promise<boolean> {
  const { worker } = readRecord(stateDirectory);
  if (!worker || worker.pid === process.pid) return false;
  let hasSaid = false;
  await terminate(worker, graceMs, () => {
    if (!isFinishing(stateDirectory, worker.pid)) return false;
    if (!hasSaid) say?.(`Waiting for the worker to finish its work in hand. \`kill ${worker.pid}\` ends it at once.`);
    hasSaid = true;
    return true;
  });
  return true;
}

function usableWorker({ worker, ports }: EngineRecord, fingerprint: Record<string, string>): WorkerRecord | null {
  if (!worker) return null;
  const serverMoved = worker.serverPort !== null && worker.serverPort !== ports?.grpc;
  return isOutdated(worker.fingerprint, fingerprint) || serverMoved ? null : worker;
}

function recordWorker(stateDirectory: string, worker: Omit<WorkerRecord, 'serverPort'>): void {
  updateRecord(stateDirectory, ({ ports }) => ({
    stopped: false,
    worker: { ...worker, serverPort: ports?.grpc ?? null },
  }));
}

async function startWorker(options: EnsureWorkerOptions): Promise<number> {
  const { stateDirectory, fingerprint, script = builtCli } = options;
  const configFile = resolve(options.configFile);
  const logFile = startLog(stateDirectory, 'worker');
  const command = [process.execPath, script, 'worker', '--config', configFile, '--background'];
  const worker = await launch({ command, cwd: dirname(configFile), logFile }, (id) =>
    recordWorker(stateDirectory, { ...id, fingerprint, ready: false }),
  );
  if (await becomesReady(stateDirectory, worker)) return worker.pid;
  const problem = isAlive(worker) ? `was not ready within ${readyWithinSeconds} s` : 'ended while starting';
  await terminate(worker);
  throw startFailure(`The worker ${problem}.`, logFile);
}

async function becomesReady(stateDirectory: string, id: ProcessId): Promise<boolean> {
  const deadline = Date.now() + readyWithinSeconds * 1000;
  while (isAlive(id) && Date.now() < deadline) {
    if (readLog(logFileOf(stateDirectory, 'worker')).some((line) => line.includes(readyLine))) {
      updateRecord(stateDirectory, ({ worker }) => ({ worker: worker && { ...worker, ready: true } }));
      return true;
    }
    await sleep(40);
  }
  return false;
}

const freshForMs = 3000;

/** The file is empty, so that a full disk has room for it. Only its time counts. */
const markOf = (stateDirectory: string, pid: number): string => join(stateDirectory, 'locks', `finishing-${pid}`);

let hasMarked = false;

/** A worker that was asked to stop says, again and again, that it still has work in hand. */
export function markFinishing(stateDirectory: string): void {
  const mark = markOf(stateDirectory, process.pid);
  try {
    writeFileSync(mark, '');
    if (!hasMarked) process.once('exit', () => rmSync(mark, { force: true }));
    hasMarked = true;
  } catch {
    // Without the folder, no `holdpoint down` knows of this worker.
  }
}

export function isFinishing(stateDirectory: string, pid: number): boolean {
  const markedAt = statSync(markOf(stateDirectory, pid), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - markedAt < freshForMs;
}
