import { badInput } from '../../domain/errors.js';
import { spend } from '../budget.js';
import { describe, isNumber, textOf } from '../operand.js';
import type { Filter } from './filter.js';

export const clockAdvice =
  'a template cannot read the clock, as the preview must be what runs; use run.startedAt, or pass the date as a parameter';

const isoDate = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)?$/i;
const months = 'January February March April May June July August September October November December'.split(' ');
const weekdays = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

/** A directive gives text, or a number with its width and padding. */
const directives: Record<string, (date: Date) => string | [number, number, string?]> = {
  Y: (date) => [date.getUTCFullYear(), 4],
  y: (date) => [date.getUTCFullYear() % 100, 2],
  m: (date) => [date.getUTCMonth() + 1, 2],
  d: (date) => [date.getUTCDate(), 2],
  e: (date) => [date.getUTCDate(), 2, ' '],
  H: (date) => [date.getUTCHours(), 2],
  I: (date) => [date.getUTCHours() % 12 || 12, 2],
  l: (date) => [date.getUTCHours() % 12 || 12, 2, ' '],
  M: (date) => [date.getUTCMinutes(), 2],
  S: (date) => [date.getUTCSeconds(), 2],
  L: (date) => [date.getUTCMilliseconds(), 3],
  u: (date) => [date.getUTCDay() || 7, 1],
  w: (date) => [date.getUTCDay(), 1],
  s: (date) => [Math.floor(date.getTime() / 1000), 1],
  p: (date) => (date.getUTCHours() < 12 ? 'AM' : 'PM'),
  P: (date) => (date.getUTCHours() < 12 ? 'am' : 'pm'),
  B: (date) => months[date.getUTCMonth()] ?? '',
  b: (date) => format(date, '%B').slice(0, 3),
  A: (date) => weekdays[date.getUTCDay()] ?? '',
  a: (date) => format(date, '%A').slice(0, 3),
  F: (date) => format(date, '%Y-%m-%d'),
  D: (date) => format(date, '%m/%d/%y'),
  T: (date) => format(date, '%H:%M:%S'),
  R: (date) => format(date, '%H:%M'),
  z: () => '+0000',
  Z: () => 'UTC',
  '%': () => '%',
};

/** Liquid's own `date` uses the machine's time zone, so two workers could disagree. date-fns has no `%` directives. */
export const dateFilter: Filter = {
  arity: [1, 1],
  apply: (input, [pattern]) => (input === null ? null : format(dateOf(input), textOf(pattern))),
};

function dateOf(input: unknown): Date {
  if (input === 'now' || input === 'today') throw badInput(clockAdvice);
  const date = isNumber(input) ? new Date(Number(textOf(input)) * 1000) : parseIso(textOf(input).trim());
  if (date && date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999) return date;
  throw badInput(`needs a date such as 2026-03-31 or 2026-03-31 14:30:00, or Unix seconds, but got ${describe(input)}`);
}

function parseIso(text: string): Date | null {
  const match = isoDate.exec(text);
  if (!match) return null;
  const [, day = '', time = '00:00', seconds = '00', fraction = '', zoneHours = '+00', zoneMinutes = '00'] = match;
  // JavaScript reads 30 February as 2 March.
  if (new Date(day).getUTCDate() !== Number(day.slice(8))) return null;
  return new Date(`${day}T${time}:${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}${zoneHours}:${zoneMinutes}`);
}

function format(date: Date, pattern: string): string {
  return pattern.replace(/%(-?)(.?)/gs, (found, unpadded: string, letter: string) => {
    spend(2);
    const part = directives[letter]?.(date);
    if (part === undefined) throw badInput(`${found} is not supported; use %${Object.keys(directives).join(' %')}`);
    if (typeof part === 'string') return part;
    const [number, width, padding = '0'] = part;
    return String(number).padStart(unpadded ? 0 : width, padding);
  });
}
