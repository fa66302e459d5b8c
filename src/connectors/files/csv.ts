import { finished } from 'node:stream/promises';
import { type CsvError, Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { limits } from '../../domain/limits.js';
import { type Cell, type FileRow, maxColumns, maxRowLength, rowTooLarge, tooManyColumns } from './cell.js';

const unclosed = 'a quote opens here and is not closed';
const tooLarge = `${rowTooLarge}, or ${unclosed}`;

const causes: Partial<Record<CsvError['code'], string>> = {
  CSV_QUOTE_NOT_CLOSED: unclosed,
  CSV_MAX_RECORD_SIZE: tooLarge,
  CSV_NON_TRIMABLE_CHAR_AFTER_CLOSING_QUOTE: `${unclosed}, or text follows the closing one; write a quote in quotes as ""`,
};

/** Every row, empty ones too. After a fault in the quoting nothing can be trusted, so that row is the last. */
export async function* csvRows(text: AsyncIterable<string>, delimiter: string): AsyncGenerator<FileRow[]> {
  const options = { delimiter, record_delimiter: ['\r\n', '\n', '\r'], trim: true, relax_column_count: true };
  const rows: FileRow[] = [];
  let number = 0;
  const parser = new Parser({ ...options, relax_quotes: true, raw: true, max_record_size: limits.itemBytes });
  parser.on('data', ({ record, raw }: { record: string[]; raw: string }) => {
    if (record.length > maxColumns) {
      rows.push({ number: ++number, cells: [], broken: `it is ${tooManyColumns}` });
      return;
    }
    const row: FileRow = { number: ++number, cells: record.map(toCell) };
    // Relaxed quotes let `12" pipe` pass, but would also let a lone quote swallow the rows up to the next one.
    if (record.some((cell) => cell[0] === '"' && /[\r\n]/.test(cell))) {
      try {
        parse(raw, options);
      } catch {
        row.broken = unclosed;
      }
    }
    rows.push(row);
  });
  const failure = finished(parser).then(
    () => null,
    (error: CsvError) => error,
  );
  try {
    // The parser's own limit counts neither delimiters nor the spaces that it trims, though it keeps both.
    let unfinished = 0;
    for await (const piece of text) {
      const { records } = parser.info;
      // Ctrl-Z ends files from DOS and from `copy a+b`.
      parser.write(piece.endsWith('\x1a') ? piece.slice(0, -1) : piece);
      if (parser.errored) break;
      unfinished = parser.info.records > records ? 0 : unfinished + piece.length;
      if (unfinished > maxRowLength) return yield [...rows, { number: records + 1, cells: [], broken: tooLarge }];
      yield rows.splice(0);
    }
    parser.end();
    const error = await failure;
    if (error) rows.push({ number: parser.info.records + 1, cells: [], broken: causes[error.code] ?? error.message });
    yield rows;
  } finally {
    parser.destroy();
  }
}

function toCell(written: string): Cell {
  // Exports write ="01234" so that a spreadsheet keeps the zero.
  const text = /^="([^"]*)"$/.exec(written)?.[1] ?? written;
  if (text.trim() === '') return undefined;
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}
