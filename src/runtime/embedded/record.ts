import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { meansNoSpace } from '../../domain/errors.js';
import { withBriefLock, withLock } from './lock.js';
import { addressesOf } from './ports.js';
import { isAlive } from './processes.js';

const processSchema = z.object({ pid: z.int().positive(), startTime: z.string() });

const workerSchema = processSchema.extend({
  fingerprint: z.record(z.string(), z.string()).nullable(),
  /** The embedded server's port when the worker started, which is where it keeps reconnecting. */
  serverPort: z.int().nullable(),
  ready: z.boolean(),
});

const servicesSchema = processSchema.extend({
  fingerprint: z.record(z.string(), z.string()).nullable(),
  /** Null until they serve. */
  listed: z.array(z.object({ name: z.string(), address: z.string(), hint: z.string().optional() })).nullable(),
});

const recordSchema = z.object({
  /** A copy of the project has another inode, and so does not take the original's processes for its own. */
  directoryInode: z.string(),
  ports: z.object({ grpc: z.int(), ui: z.int() }).nullable(),
  /** From the first start until the server first answers. Until then temporal.db may be half made, and holds no run. */
  creatingDatabase: z.boolean(),
  /** Stopped on purpose, so a client that is waiting does not start it again. */
  stopped: z.boolean().optional(),
  server: processSchema.nullable(),
  worker: workerSchema.nullable(),
  services: servicesSchema.nullish(),
});

export type EngineRecord = z.infer<typeof recordSchema>;
export type ServicesRecord = z.infer<typeof servicesSchema>;
export type WorkerRecord = z.infer<typeof workerSchema>;

function parse(file: string): EngineRecord | null {
  try {
    return recordSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return null;
  }
}

/** Reads engine.json, leaving out processes that have ended. A missing or damaged file means that nothing runs. */
export function readRecord(stateDirectory: string): EngineRecord {
  const directoryInode = String(statSync(stateDirectory, { bigint: true, throwIfNoEntry: false })?.ino);
  const record = parse(join(stateDirectory, 'engine.json'));
  if (record?.directoryInode !== directoryInode) {
    return { directoryInode, ports: null, creatingDatabase: false, server: null, worker: null };
  }
  return {
    ...record,
    server: record.server && isAlive(record.server) ? record.server : null,
    worker: record.worker && isAlive(record.worker) ? record.worker : null,
    services: record.services && isAlive(record.services) ? record.services : null,
  };
}

type Change = (record: EngineRecord) => Partial<EngineRecord>;

export function updateRecord(stateDirectory: string, change: Change): void {
  const file = join(stateDirectory, 'engine.json');
  withBriefLock(lockFile(stateDirectory, 'record'), () => {
    const record = readRecord(stateDirectory);
    const text = `${JSON.stringify({ ...record, ...change(record) }, null, 2)}\n`;
    writeFileSync(`${file}.new`, text, { flush: true, mode: 0o600 });
    renameSync(`${file}.new`, file);
  });
}

/** A full disk must not keep anything from stopping. A reader leaves out processes that have ended in any case. */
export function updateRecordAtStop(stateDirectory: string, change: Change): void {
  try {
    if (existsSync(stateDirectory)) updateRecord(stateDirectory, change);
  } catch (error) {
    if (!meansNoSpace(error)) throw error;
  }
}

/** Lets one caller at a time start or stop the server, the worker or the services. */
export function withRoleLock<T>(
  stateDirectory: string,
  role: 'server' | 'worker' | 'services',
  work: () => Promise<T>,
): Promise<T> {
  return withLock(lockFile(stateDirectory, role), work);
}

function lockFile(stateDirectory: string, name: string): string {
  const locks = join(stateDirectory, 'locks');
  const gitignore = join(stateDirectory, '.gitignore');
  mkdirSync(locks, { recursive: true });
  if (!existsSync(gitignore)) writeFileSync(gitignore, '*\n');
  return join(locks, name);
}

/** A process that someone runs in the foreground has no fingerprint, and is theirs to restart. */
export function isOutdated(recorded: Record<string, string> | null, wanted: Record<string, string>): boolean {
  return recorded !== null && Object.entries(wanted).some(([name, value]) => recorded[name] !== value);
}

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
