import type { Level, Logger } from 'pino';
import type { LogSettings } from '../../config/monitoring.js';

export type Log = Pick<Logger, 'debug' | 'info' | 'warn' | 'error' | 'child' | 'isLevelEnabled'>;

interface Line extends Record<string, unknown> {
  level: Level;
  time: string;
  msg: string;
}

/** `write` gets each entry as one line. Pino loads only now, because most commands have no log. */
export async function openLog({ level, format }: Required<LogSettings>, write: (line: string) => void): Promise<Log> {
  const { pino } = await import('pino');
  return pino<never>(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    { write: (line) => write(format === 'json' ? line.trimEnd() : forPeople(JSON.parse(line))) },
  );
}

function forPeople({ level, time, msg, pid: _, hostname: __, event: ___, ...fields }: Line): string {
  const clock = new Date(time).toTimeString().slice(0, 8);
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return [clock, level.toUpperCase().padEnd(5), msg, ...details].join(' ');
}
