// A session keeps the server's time of day, for `current_timestamp` in defaults and triggers. But it does so as a fixed
// offset, under which no hour occurs twice. So a `timestamp` goes to UTC and back without loss.
import { readTime } from '../../domain/condition/time.js';
import type { Type } from './types.js';

const offset = 'interval timestampdiff(second, utc_timestamp(), now()) second';
const written =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)? ?(Z|UTC|[+-][\d:]+)?)?$/i;

export interface Time {
  day: string;
  clock: string;
  /** Set if it was given with an offset. */
  utc?: string;
  /** Why the calendar has no such day, though a column can hold it. */
  flaw?: 'zero' | 'zero part' | 'invalid';
}

export function parseTime(text: string): Time | null {
  const match = written.exec(text.trim().replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3'));
  if (!match) return null;
  const [year, month = '', date = '', ...parts] = match.slice(1, 7).map((part = '') => part.padStart(2, '0'));
  const [fraction, zone] = match.slice(7);
  const day = `${year}-${month}-${date}`;
  const clock = `${parts.join(':')}${fraction ? `.${fraction.slice(0, 6)}` : ''}`;
  if (month > '12' || date > '31' || !/^([01]\d|2[0-3]):[0-5]\d:[0-5]\d/.test(clock)) return null;
  if (!zone) return { day, clock, flaw: flawOf(day) };
  const utc = readTime(`${day} ${clock}${zone}`, 'timestamptz');
  return utc === null ? null : { day, clock, utc: utc.slice(0, -'+00'.length) };
}

function flawOf(day: string): Time['flaw'] {
  if (day === '0000-00-00') return 'zero';
  if (day.includes('-00')) return 'zero part';
  return readTime(day.replace(/^0000/, '0001'), 'date') ? undefined : 'invalid';
}

/** A time without an offset is in the server's time zone, as it is for the mysql client. */
export function timeSql({ day, clock, utc, flaw }: Time, { family }: Type): string {
  const atServer = `convert_tz('${utc}', '+00:00', @@global.time_zone)`;
  if (family === 'date') return utc ? `date(${atServer})` : `'${day}'`;
  const local = `'${day} ${clock}'`;
  if (family === 'datetime') return utc ? atServer : local;
  if (utc) return fromUtc(utc);
  return flaw ? local : `convert_tz(${local}, @@global.time_zone, @@session.time_zone)`;
}

export function fromUtc(time: string): string {
  return `(timestamp '${time}' + ${offset})`;
}

/** As text that sorts in time: in UTC for a `timestamp`, and with no zeros at the end of a fraction. */
export function clockText(sql: string, { family, size }: Type): string {
  if (family === 'date') return `concat(${sql}, ' 00:00:00')`;
  const utc = `timestamp '1970-01-01 00:00:00' + interval unix_timestamp(${sql}) second`;
  const text = family === 'timestamp' ? `if(${isZero(sql)}, concat(${sql}), concat(${utc}))` : `concat(${sql})`;
  return size ? `trim(trailing '.' from trim(trailing '0' from ${text}))` : text;
}

export function isZero(timestamp: string): string {
  return `concat(${timestamp}) like '0000%'`;
}
