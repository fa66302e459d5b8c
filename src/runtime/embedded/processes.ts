import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HoldpointError } from '../../domain/errors.js';

/** A pid alone is recycled. Together with its start time it names one process for good. */
export interface ProcessId {
  pid: number;
  startTime: string;
}

export interface Launch {
  command: string[];
  cwd: string;
  logFile: string;
}

function startTimeFromProc(pid: number): string | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The name in brackets may hold spaces. After it come the state and, 19 fields on, the ticks since boot.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (fields[0] === 'Z' || fields[0] === 'X') return null;
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${fields[19]}`;
  } catch {
    return null;
  }
}

function startTimeFromPs(pid: number): string | null {
  const { stdout } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  const [state, ...time] = (stdout ?? '').trim().split(/\s+/);
  return state && !state.startsWith('Z') ? time.join(' ') : null;
}

/** Null for a process that is gone or a zombie. */
export function identify(pid: number): ProcessId | null {
  const startTime = process.platform === 'linux' ? startTimeFromProc(pid) : startTimeFromPs(pid);
  return startTime === null ? null : { pid, startTime };
}

export function isRunning(pid: number): boolean {
  return identify(pid) !== null;
}

export function isAlive({ pid, startTime }: ProcessId): boolean {
  return identify(pid)?.startTime === startTime;
}

/**
 * Starts a process that outlives this one and its terminal. A shell holds it back until `record` has returned, and
 * exits if we die first, so no process ever runs that `holdpoint down` does not know of.
 */
export async function launch({ command, cwd, logFile }: Launch, record: (id: ProcessId) => void): Promise<ProcessId> {
  if (process.platform === 'win32') {
    throw new HoldpointError('unreachable', 'The embedded engine needs Linux or macOS. On Windows, use WSL.');
  }
  const log = openSync(logFile, 'a');
  const child = spawn('/bin/sh', ['-c', 'read -r _ && exec "$@" </dev/null', 'sh', ...command], {
    cwd,
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  await once(child, 'spawn');
  child.unref();
  // A shell that was killed early breaks the pipe; the caller sees that death when it waits for the process.
  child.stdin?.on('error', () => {});
  try {
    const id = child.pid === undefined ? null : identify(child.pid);
    if (!id) throw new HoldpointError('unreachable', `${command[0]} ended as soon as it was started.`);
    record(id);
    child.stdin?.write('\n');
    return id;
  } finally {
    child.stdin?.end();
  }
}

function signal(id: ProcessId, name: NodeJS.Signals): void {
  try {
    if (isAlive(id)) process.kill(id.pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

async function endsWithin(id: ProcessId, ms: number, isFinishing?: () => boolean): Promise<boolean> {
  let deadline = Date.now() + ms;
  while (isAlive(id)) {
    if (isFinishing?.()) deadline = Date.now() + ms;
    if (Date.now() > deadline) return false;
    await sleep(20);
  }
  return true;
}

/** Asks a process to stop, kills it once it has not been finishing for `graceMs`, and returns when it is gone. */
export async function terminate(id: ProcessId, graceMs = 10_000, isFinishing = (): boolean => false): Promise<void> {
  // A second signal would end it at once.
  if (!isFinishing()) signal(id, 'SIGTERM');
  // A suspended process handles nothing until it runs again.
  signal(id, 'SIGCONT');
  if (await endsWithin(id, graceMs, isFinishing)) return;
  signal(id, 'SIGKILL');
  if (await endsWithin(id, 10_000)) return;
  throw new HoldpointError('unreachable', `Process ${id.pid} is still there after SIGKILL.`);
}

type Role = 'server' | 'worker' | 'services';

export function logFileOf(stateDirectory: string, role: Role): string {
  return join(stateDirectory, `${role}.log`);
}

/** Each process gets a log of its own, and its predecessor's is kept beside it. */
export function startLog(stateDirectory: string, role: Role): string {
  const file = logFileOf(stateDirectory, role);
  if (existsSync(file)) renameSync(file, join(stateDirectory, `${role}.previous.log`));
  return file;
}

export function readLog(file: string): string[] {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return text.split('\n').filter((line) => line.trim() !== '');
}

/** Says what went wrong in the process's own words: the end of its log, without stack frames. */
export function startFailure(summary: string, logFile: string): HoldpointError {
  const lines = readLog(logFile)
    .flatMap(inWords)
    .filter((line) => !/^\s+at |^Node\.js v/.test(line));
  // Go prints its reason first, and then either its usage or every goroutine's stack.
  const reason = lines.findLast((line) => /^(Error|panic): /.test(line));
  const cause = (reason ? [reason] : lines.slice(-8)).map((line) => `  ${line.slice(0, 500)}`);
  return new HoldpointError('unreachable', [summary, ...cause, `The log is ${logFile}.`].join('\n'));
}

function inWords(line: string): string[] {
  try {
    const { level, msg } = JSON.parse(line);
    return level === 'debug' || level === 'info' ? [] : String(msg ?? line).split('\n');
  } catch {
    return [line];
  }
}
