import type { Column } from './column.js';
import { badInput } from './errors.js';
import type { Value } from './value.js';

/** PostgreSQL's types with their arrays and ranges, and what SQLite's tables declare for the same. */
const timeType = /^(date|datetime2?|time|timestamp|timestamptz|(date|ts|tstz)(multi)?range)\b/i;
const clockWord =
  /(?<![a-z_])(now|today|tomorrow|yesterday|current_(?:timestamp|date|time))(?![a-z_])(?:\s*\(\s*\))?(\s*[+-])?/gi;
const daysAhead: Record<string, number> = { today: 0, current_date: 0, tomorrow: 1, yesterday: -1 };

/**
 * PostgreSQL would read words such as `now` at each write, so that what runs is not what was previewed, and SQLite would
 * store them as text. In a column of dates or times they mean the run's start, in UTC.
 */
export function resolveClockWords(value: Value, column: Column, startedAt: string): Value {
  if (typeof value !== 'string' || !timeType.test(column.type)) return value;
  return value.replace(clockWord, (_, word: string, operator: string | undefined) => {
    // PostgreSQL would take the rest for a time zone.
    if (operator) throw badInput(`nothing can be added to ${word} or taken from it; pass the date as a parameter`);
    const days = daysAhead[word.toLowerCase()];
    const instant = new Date(Date.parse(startedAt) + (days ?? 0) * 86_400_000).toISOString();
    if (days !== undefined || /^date(\b|range|multirange)/i.test(column.type)) return instant.slice(0, 10);
    // SQLite's column gets the form of its own CURRENT_TIMESTAMP, which sorts with the values that are there.
    const time = column.kind === 'any' ? instant.slice(11, 19) : `${instant.slice(11, 23)}+00`;
    return /^time\b/i.test(column.type) ? time : `${instant.slice(0, 10)} ${time}`;
  });
}
