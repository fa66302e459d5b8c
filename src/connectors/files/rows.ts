import type { FileCopy } from '../../domain/file-copy.js';
import type { Layout } from '../../domain/run/file-source.js';
import { counted } from '../../domain/words.js';
import { cellText, type FileRow, isFilled } from './cell.js';
import { csvRows } from './csv.js';
import { textOf } from './encoding.js';
import { jsonRows } from './json.js';
import { Workbook } from './xlsx.js';

/** The rows below the header that hold anything. For JSON, the fields that it meets are added to `layout.headers`. */
export async function* dataRows(file: FileCopy, layout: Layout): AsyncGenerator<FileRow[]> {
  const { format, encoding, delimiter, sheet, headerRow, headers } = layout;
  if (format === 'json') return yield* jsonRows(textOf(file, encoding), sheet, headers);
  const batches =
    format === 'csv' ? csvRows(textOf(file, encoding), delimiter) : (await Workbook.open(file)).rows(sheet);
  const named = headers.findLastIndex((header) => header !== '') + 1;
  for await (const batch of batches) {
    const rows = batch.filter(({ number, cells, broken }) => number > headerRow && (broken || cells.some(isFilled)));
    for (const row of rows) row.broken ??= faultOf(row, layout, named);
    yield rows;
  }
}

function faultOf({ cells }: FileRow, { format, headers, delimiter }: Layout, named: number): string | undefined {
  if (named > 1 && headers.every((header, index) => header === cellText(cells[index]))) return 'it repeats the header';
  // In a workbook each cell has its address. In text, one cell too few or too many shifts all that follow.
  if (format !== 'csv' || cells.length === headers.length) return undefined;
  if (cells.length < named) return `it has ${counted(cells.length, 'cell')}, and the header has ${named}`;
  return cells.slice(headers.length).some(isFilled) ? tooWide(cells.length, named, delimiter) : undefined;
}

export function tooWide(cells: number, named: number, delimiter: string): string {
  return `it has ${cells} cells, and the header has ${named}; put quotes around text with ${JSON.stringify(delimiter)}`;
}
