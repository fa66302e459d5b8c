import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { HoldpointError } from '../../domain/errors.js';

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
