import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HoldpointError } from '../../domain/errors.js';
import { addressesOf, choosePorts, loopback, type Ports, serves } from './ports.js';
import { isAlive, launch, logFileOf, type ProcessId, startFailure, startLog, terminate } from './processes.js';
import { findTemporal, type Say } from './programs.js';
import { readRecord, updateRecord, withRoleLock } from './record.js';
import { serverSettings } from './settings.js';

export interface EnsureServerOptions {
  stateDirectory: string;
  binary?: string | null | undefined;
  /** Hears of an installation, which can take a while. Announcing the start is left to the caller. */
  say?: Say | undefined;
}

export interface RunningServer {
  address: string;
  uiUrl: string;
  started: boolean;
}

const databaseFile = 'temporal.db';
const answerWithinSeconds = 45;

export async function ensureServer({ stateDirectory, binary, say }: EnsureServerOptions): Promise<RunningServer> {
  const seen = readRecord(stateDirectory);
  if (seen.server && seen.ports && !seen.creatingDatabase && (await serves(seen.ports))) {
    return { ...addressesOf(seen.ports), started: false };
  }
  // Outside the lock, because an installation may take longer than other callers wait for it.
  const program = await findTemporal({ binary, say });
  return withRoleLock(stateDirectory, 'server', async () => {
    const joined = await joinServer(stateDirectory);
    const ports = joined ?? (await startServer(stateDirectory, program));
    updateRecord(stateDirectory, () => ({ creatingDatabase: false }));
    return { ...addressesOf(ports), started: !joined };
  });
}

/** Waits for a server that another caller started, even one who has been killed since. */
async function joinServer(stateDirectory: string): Promise<Ports | null> {
  const { server, ports } = readRecord(stateDirectory);
  if (!server || !ports) return null;
  const outcome = await awaitServer(server, ports);
  if (outcome !== 'silent') return outcome === 'serving' ? ports : null;
  throw new HoldpointError(
    'unreachable',
    `The embedded Temporal server (process ${server.pid}) does not answer. Run \`holdpoint down\` and try again. ` +
      `The log is ${logFileOf(stateDirectory, 'server')}.`,
  );
}

async function startServer(stateDirectory: string, program: string): Promise<Ports> {
  const record = readRecord(stateDirectory);
  // Temporal creates its tables only when the file is absent, so it would never get past a half-made one.
  if (record.creatingDatabase) removeDatabase(stateDirectory);
  const creatingDatabase = !existsSync(join(stateDirectory, databaseFile));
  const ports = await choosePorts(record.ports);
  const logFile = startLog(stateDirectory, 'server');
  const server = await launch({ command: [program, ...serverArguments(ports)], cwd: stateDirectory, logFile }, (id) =>
    updateRecord(stateDirectory, () => ({ server: id, ports, creatingDatabase })),
  );
  const outcome = await awaitServer(server, ports);
  if (outcome === 'serving') return ports;
  await terminate(server);
  const problem = outcome === 'dead' ? 'ended while starting' : `did not answer within ${answerWithinSeconds} s`;
  throw startFailure(`The embedded Temporal server ${problem}.`, logFile);
}

function serverArguments(ports: Ports): string[] {
  return [
    ...['server', 'start-dev', '--ip', loopback, '--port', String(ports.grpc), '--ui-port', String(ports.ui)],
    // A relative name, because Temporal puts it into a URL without escaping.
    ...['--db-filename', databaseFile, '--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=FULL'],
    ...serverSettings,
  ];
}

function removeDatabase(stateDirectory: string): void {
  for (const suffix of ['', '-wal', '-shm']) rmSync(join(stateDirectory, databaseFile + suffix), { force: true });
}

async function awaitServer(server: ProcessId, ports: Ports): Promise<'serving' | 'dead' | 'silent'> {
  const deadline = Date.now() + answerWithinSeconds * 1000;
  while (isAlive(server)) {
    if (await serves(ports)) return 'serving';
    if (Date.now() > deadline) return 'silent';
    await sleep(40);
  }
  return 'dead';
}
