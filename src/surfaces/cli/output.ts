import { once } from 'node:events';
import { type ErrorCode, HoldpointError, meansNoSpace, messageOf } from '../../domain/errors.js';
import type { NoWorker } from '../../domain/no-worker.js';
import type { PlanStatus } from '../../domain/plan/status.js';
import { hasEnded } from '../../domain/plan/status.js';
import { endStates } from '../../domain/run/run.js';
import type { Status } from '../../domain/run/status.js';
import { printableJson } from '../present/json.js';
import { printable, tableLines } from '../present/text.js';

const exitCodes: Record<ErrorCode, number> = {
  bad_input: 2,
  not_found: 2,
  refused: 2,
  stale: 2,
  unreachable: 4,
  timeout: 5,
};

export function print(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${printableJson(value)}\n`);
}

/** For long output: waits for the reader, so that memory stays flat. */
export async function stream(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

type Complain = (level: 'warn' | 'error', text: string) => void;

let complain: Complain = (_, text) => writeAside(text);

/** For a process whose standard error is a log. */
export function sendComplaintsTo(log: Complain): void {
  complain = log;
}

export function warn(text: string): void {
  complain('warn', text);
}

export function writeAside(text: string): void {
  const clearLine = process.stderr.isTTY ? '\r\x1b[K' : '';
  process.stderr.write(`${clearLine}${text.split('\n').map(printable).join('\n')}\n`);
}

/** Prints the error and returns its exit code. */
export function reportError(thrown: unknown, json: boolean): number {
  const error = meansNoSpace(thrown)
    ? new HoldpointError('unreachable', `A disk is full: ${messageOf(thrown)}.`)
    : thrown;
  const known = error instanceof HoldpointError;
  if (json) printJson({ error: { code: known ? error.code : 'internal', message: messageOf(error) } });
  else
    complain(
      'error',
      known ? withListHint(error) : `Holdpoint has a fault: ${error instanceof Error ? error.stack : error}`,
    );
  return known ? exitCodes[error.code] : 1;
}

function withListHint({ code, message }: HoldpointError): string {
  const [, kind] = (code === 'not_found' && /There is no (run|plan) "/.exec(message)) || [];
  return kind ? `${message} \`holdpoint ${kind === 'run' ? 'runs' : 'plan list'}\` lists them.` : message;
}

/** 0 ended clean, 1 ended otherwise, 3 needs a person. */
export function outcomeCode(status: Status | PlanStatus): number {
  if (status.clean) return 0;
  return ('counts' in status ? endStates.includes(status.state) : hasEnded(status)) ? 1 : 3;
}

/** Prints `runs` or `plan list`. `rows` begins with the heading. */
export function printListing(listed: { noWorker: NoWorker | null }[], limit: number, rows: string[][]): void {
  const stalled = listed.find(({ noWorker }) => noWorker)?.noWorker;
  print(...tableLines(rows), ...(stalled ? ['', stalled.message] : []));
  if (listed.length === limit) warn(`These are the newest ${limit}. --limit shows more.`);
}
