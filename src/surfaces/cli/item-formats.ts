import type { ItemPage } from '../../client.js';
import { exactValues } from '../../domain/report/digits.js';
import type { ItemView } from '../../domain/report/item-view.js';
import { fieldOf, toText, type Value } from '../../domain/value.js';
import { sideText } from './json-text.js';
import { printable, printableJson } from './output.js';
import { describeItem, tableLines } from './render.js';

export const itemFormats = ['table', 'csv', 'jsonl'] as const;
export type ItemFormat = (typeof itemFormats)[number];

/** The text of one page of items. The first page carries the heading. */
export function formatPage(format: ItemFormat, { items, fields, reversible }: ItemPage, isFirst: boolean): string {
  if (format === 'jsonl') return items.map((item) => `${printableJson(item)}\n`).join('');
  if (format === 'table') {
    const rows = items.map((item) => [item.key, item.change ?? stateOf(item), describeItem(item)].map(printable));
    const lines = tableLines(isFirst ? [['KEY', 'STATE', 'VALUES'], ...rows] : rows);
    return lines.map((line) => `${line}\n`).join('');
  }
  const heading = [
    'key',
    'state',
    ...(reversible ? fields.flatMap((field) => [`before.${field}`, `after.${field}`]) : [...fields, 'receipt']),
    'reason',
    'detail',
    'result',
  ];
  const rows = items.map((item) => {
    const [before, after] = [exactValues(item, 'before') ?? {}, exactValues(item, 'after') ?? {}];
    return [
      item.key,
      item.state,
      ...(reversible
        ? fields.flatMap((field) => [fieldOf(before, field), fieldOf(after, field)])
        : [...fields.map((field) => fieldOf(after, field)), item.receipt ?? null]),
      item.reason,
      item.detail,
      sideText(item, 'result'),
    ];
  });
  return (isFirst ? [heading, ...rows] : rows).map((row) => `${row.map(csvCell).join(',')}\r\n`).join('');
}

/** Null is an empty cell and empty text is `""`. Text that a spreadsheet would run as a formula gets an apostrophe. */
export function csvCell(value: Value): string {
  if (typeof value !== 'string') return toText(value);
  if (/^-?\d+(\.\d+)?$/.test(value)) return value;
  // Where semicolons separate cells, a spreadsheet begins a new one in the middle of our text.
  const inert = value.replace(/^(?=[\t\r\n]|\s*[=+\-@＝＋－＠])|(?<=;)(?="*[=+\-@])/g, "'");
  return inert === '' || /[",;\r\n\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** CSV has no escapes, so this changes the data. Tabs and line ends stay. */
export function printableCsv(csv: string): string {
  return csv.replace(/[^\t\r\n]+|\r(?!\n)/g, printable);
}

function stateOf({ state, live }: ItemView): string {
  return live && state !== 'done' ? `${state}, still changed` : state;
}
