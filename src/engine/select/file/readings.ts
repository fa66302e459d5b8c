import { Fault, readCell } from '../../../connectors/files/read-cell.js';
import type { Tally } from '../../../connectors/files/survey.js';
import { type Column, cellType } from '../../../domain/column.js';
import { dateOrderOf, type FileOptions, type Layout, type Reading, rowLabel } from '../../../domain/run/file-source.js';
import type { Need } from './needs.js';

export interface SurveyedColumn {
  name: string;
  tally: Tally;
  /** Another column has the very same header. */
  isTwin: boolean;
  /** The job lists it under `select.text`. */
  isText: boolean;
}

export interface Setting {
  options: FileOptions;
  layout: Layout;
  columns: SurveyedColumn[];
}

/** Decides how a column is read: by what the job does with it first, and by what its cells look like second. */
export function readingOf(column: SurveyedColumn, need: Need | undefined, setting: Setting): Reading {
  const { name, tally } = column;
  const { dateFormat } = setting.options;
  const as = column.isText ? 'text' : typeOf(tally, need ?? {}, setting);
  const currency = as === 'number' && (need?.type || need?.compared) && onlyOf(tally.currencies);
  const reading: Reading = {
    name,
    as,
    decimal: decimalOf(tally, setting),
    ...(currency && { currency }),
    order: dateFormat === undefined ? orderOf(tally) : dateOrderOf(dateFormat),
    orderGiven: dateFormat !== undefined,
    used: need !== undefined,
    strict: Boolean(need?.strict || need?.ordered),
    matched: need?.matched ?? false,
    doubt: null,
    unconverted: as === 'text' && tally.hasLocalForms && !column.isText,
  };
  return { ...reading, doubt: need ? null : doubtOf(column, reading, setting.layout) };
}

function typeOf(tally: Tally, need: Need, { layout, options }: Setting): Reading['as'] {
  const { filled, numbers, dates, booleans, truthWords, codes } = tally;
  // SQLite keeps true and false in integer columns.
  if (need.type === 'number' && truthWords > 0 && truthWords === filled) return 'bit';
  // Text in plain digits fits a number column as well, and keeps its leading zeros for the text column.
  if (
    need.type === 'number' &&
    need.asWritten &&
    numbers === filled &&
    !tally.hasLocalForms &&
    tally.suspects.size === 0 &&
    !need.compared
  )
    return 'text';
  if (need.type) return need.type;
  if (need.tested && truthWords > 0 && truthWords === filled) return 'boolean';
  // The keys 1.1 and 1.10 are two, and 10.000 is not 10.
  if (need.matched && !need.compared && tally.hasFractions) return 'text';
  const most = (count: number): boolean => count > 0 && count >= filled / 2;
  if (most(dates) && options.dateFormat !== undefined) return 'date';
  if (need.asWritten && !need.compared) return 'text';
  // In JSON, whoever wrote "123" in quotes meant text.
  if (layout.format === 'json' && tally.texts === filled && !need.compared) return 'text';
  if (need.compared && tally.currencies.size === 1 && most(numbers + tally.amounts)) return 'number';
  if (most(numbers) && (codes === 0 || need.ordered)) return 'number';
  if (most(dates)) return 'date';
  return booleans > 0 && booleans === filled ? 'boolean' : 'text';
}

function decimalOf(tally: Tally, { options, layout, columns }: Setting): Reading['decimal'] {
  if (options.decimal) return options.decimal === ',' || options.decimal === 'comma' ? ',' : '.';
  if (tally.decimals.size > 0) return onlyOf(tally.decimals);
  // Another column's 1.5 may be a version, so it counts only where the delimiter points the same way.
  const numeric = columns.filter((column) => column.tally.numbers === column.tally.filled);
  const elsewhere = onlyOf(new Set(numeric.flatMap((column) => [...column.tally.decimals])));
  return layout.delimiter === (elsewhere === ',' ? ';' : ',') ? elsewhere : null;
}

/** No country writes the month first with dots. */
function orderOf({ orders, hasDottedDates }: Tally): Reading['order'] {
  return orders.size === 0 && hasDottedDates ? 'dmy' : onlyOf(orders);
}

function onlyOf<T>(values: ReadonlySet<T>): T | null {
  return values.size === 1 ? ([...values][0] ?? null) : null;
}

function doubtOf({ tally, isTwin }: SurveyedColumn, reading: Reading, { format }: Layout): string | null {
  if (isTwin) return 'several columns have this header';
  for (const { cell, row } of tally.suspects.values()) {
    const value = readCell(cell, reading);
    if (value instanceof Fault) return `in ${rowLabel(format, row)}, ${value.cause}`;
  }
  return null;
}

/** The column as conditions see it. One with stray cells of another type compares as either. */
export function columnOf({ name, as, strict }: Reading, { filled, numbers, dates, hasTimes }: Tally): Column {
  const kinds: Record<Reading['as'], Column['kind']> = {
    text: filled === 0 ? 'any' : 'text',
    number: strict || numbers === filled ? 'number' : 'any',
    date: hasTimes || dates < filled ? 'text' : 'date',
    day: 'date',
    boolean: 'boolean',
    bit: 'number',
  };
  return { name, kind: kinds[as], type: cellType, nullable: true, generated: false };
}
