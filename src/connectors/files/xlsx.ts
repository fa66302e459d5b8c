import { posix } from 'node:path';
import { badInput } from '../../domain/errors.js';
import type { FileCopy } from '../../domain/file-copy.js';
import { limits } from '../../domain/limits.js';
import { type Cell, cellText, type FileRow, maxColumns, rowTooLarge, tooManyColumns } from './cell.js';
import { Archive, MB, OverLimit, type XmlHandlers } from './xlsx-archive.js';
import { isoCell, type NumberFormat, numberCell, numberFormat } from './xlsx-formats.js';

export interface Sheet {
  name: string;
  hidden: boolean;
  path: string;
}

const maxSheets = 1000;
const maxSharedTexts = 10_000_000;
/** Excel allows no longer one. */
const longestFormat = 255;

/** Streams a sheet's rows. The libraries for this hold a whole sheet in memory, or drop its number formats. */
export class Workbook {
  readonly sheets: Sheet[] = [];
  private readonly strings: string[] = [];
  private readonly formats: NumberFormat[] = [];
  private from1904 = false;

  private constructor(private readonly archive: Archive) {}

  static async open(file: FileCopy): Promise<Workbook> {
    const archive = await Archive.open(file);
    if (!archive.has('xl/workbook.xml')) {
      throw badInput(`${file.name} is an archive, but no XLSX workbook. Save it as XLSX or CSV.`);
    }
    const book = new Workbook(archive);
    const parts = new Map<string, string>();
    await archive.read('xl/_rels/workbook.xml.rels', {
      open(_, { Id = '', Type = '', Target = '' }) {
        const path = posix.resolve('/xl', Target).slice(1);
        parts.set(Type.endsWith('/worksheet') ? Id : posix.basename(Type), path);
      },
    });
    await book.readSheetList(parts);
    await book.readFormats(parts.get('styles') ?? 'xl/styles.xml');
    await book.readStrings(parts.get('sharedStrings') ?? 'xl/sharedStrings.xml');
    return book;
  }

  async *rows(sheetName: string): AsyncGenerator<FileRow[]> {
    const rows: FileRow[] = [];
    const text = new RichText();
    let row: FileRow = { number: 0, cells: [] };
    let attributes: Record<string, string> = {};
    let column = -1;
    let seen = { formula: false, value: false };
    // A cell names a shared text in a few bytes, and can leave thousands of columns out, so the XML's size says too little.
    const length = { row: 0, sheet: 0 };
    const handlers: XmlHandlers = {
      open(name, given) {
        text.open(name);
        if (name === 'row') {
          row = { number: Number(given.r) || row.number + 1, cells: [], hidden: isTrue(given.hidden) };
          column = -1;
          length.row = 0;
        } else if (name === 'c') {
          attributes = given;
          column = given.r ? columnOf(given.r) : column + 1;
          if (column >= maxColumns) throw new OverLimit(`has a row ${tooManyColumns}`);
          seen = { formula: false, value: false };
        } else if (name === 'f') seen.formula = true;
        else if (name === 'v' || name === 'is') seen.value = true;
      },
      text: (part) => text.add(part),
      close: (name) => {
        text.close(name);
        if (name === 'row') {
          length.sheet += length.row + row.cells.length;
          if (length.sheet > limits.fileBytes) throw new OverLimit('holds text over the limit of 1 GB');
          rows.push(row);
        }
        if (name !== 'c') return;
        const stored = text.take();
        const lacksResult = seen.formula && (!seen.value || (stored === '' && attributes.t !== 'str'));
        const cell = lacksResult
          ? { fault: 'its formula has no saved result; open the file in a spreadsheet and save it' }
          : this.cellOf(stored, attributes);
        length.row += cellText(cell).length;
        if (length.row > limits.itemBytes) row = { ...row, cells: [], broken: rowTooLarge };
        else if (cell !== undefined) row.cells[column] = cell;
      },
    };
    const path = this.sheets.find(({ name }) => name === sheetName)?.path ?? '';
    for await (const _ of this.archive.stream(path, handlers, limits.fileBytes)) yield rows.splice(0);
  }

  private cellOf(stored: string, { t: type = 'n', s: style = '0' }: Record<string, string>): Cell {
    if (stored === '') return undefined;
    if (type === 'n') return numberCell(stored, this.formats[Number(style)] ?? 'plain', this.from1904);
    if (type === 'b') return isTrue(stored);
    if (type === 'd') return isoCell(stored);
    if (type === 'e') return { fault: `it holds the error ${stored}` };
    const text = type === 's' ? this.strings[Number(stored)] : stored;
    return text === undefined ? { fault: 'its text is missing from the workbook' } : text || undefined;
  }

  private readSheetList(parts: Map<string, string>): Promise<void> {
    return this.archive.read('xl/workbook.xml', {
      open: (name, attributes) => {
        if (name === 'workbookPr') this.from1904 ||= isTrue(attributes.date1904);
        if (name !== 'sheet') return;
        const path = parts.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1] ?? '');
        if (path)
          this.sheets.push({ name: attributes.name ?? '', hidden: /hidden/i.test(attributes.state ?? ''), path });
        if (this.sheets.length > maxSheets) throw new OverLimit('is over the limit of 1,000 sheets');
      },
    });
  }

  private readFormats(path: string): Promise<void> {
    const codes = new Map<string, string | undefined>();
    let inCellFormats = false;
    return this.archive.read(path, {
      open: (name, { numFmtId = '0', formatCode }) => {
        if (name === 'numFmt') codes.set(numFmtId, formatCode?.slice(0, longestFormat));
        else if (name === 'cellXfs') inCellFormats = true;
        else if (name === 'xf' && inCellFormats) this.formats.push(numberFormat(Number(numFmtId), codes.get(numFmtId)));
      },
      close(name) {
        if (name === 'cellXfs') inCellFormats = false;
      },
    });
  }

  private readStrings(path: string): Promise<void> {
    const text = new RichText();
    const handlers: XmlHandlers = {
      open: (name) => text.open(name),
      text: (part) => text.add(part),
      close: (name) => {
        text.close(name);
        if (name === 'si') this.strings.push(text.take());
        if (this.strings.length > maxSharedTexts) throw new OverLimit('is over the limit of 10 million texts');
      },
    };
    return this.archive.read(path, handlers, 256 * MB);
  }
}

/** Gathers a value from its runs of text, without the reading aids that Japanese text carries. */
class RichText {
  private text = '';
  private inValue = false;
  private inReadingAid = false;

  open(name: string): void {
    if (name === 'rPh') this.inReadingAid = true;
    this.inValue = name === 't' || name === 'v';
  }

  add(part: string): void {
    if (this.inValue && !this.inReadingAid) this.text += part;
    if (this.text.length > limits.itemBytes) throw new OverLimit('has a cell over the limit of 1 MB');
  }

  close(name: string): void {
    if (name === 'rPh') this.inReadingAid = false;
    this.inValue = false;
  }

  take(): string {
    const text = this.text.replace(/_x([\da-f]{4})_/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    this.text = '';
    return text.replace(/\r\n?/g, '\n').trim();
  }
}

function columnOf(reference: string): number {
  const letters = /^[A-Z]*/.exec(reference.toUpperCase())?.[0] ?? '';
  const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
  if (column < 1 || column > maxColumns) throw new Error(`there is no cell ${reference}`);
  return column - 1;
}

function isTrue(text: string | undefined): boolean {
  return text === '1' || text === 'true';
}
