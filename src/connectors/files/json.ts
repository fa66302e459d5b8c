import { isLosslessNumber, parse, stringify } from 'lossless-json';
import { messageOf } from '../../domain/errors.js';
import { limits } from '../../domain/limits.js';
import { type Cell, type FileRow, mostRowLength, rowTooLarge } from './cell.js';

const expected = 'a file must be one list of objects, or one object on each line';
const mostLevels = 64;

/** The objects of a JSON list or of JSON Lines. A field that `headers` lacks is added to it. */
export async function* jsonRows(text: AsyncIterable<string>, headers: string[]): AsyncGenerator<FileRow[]> {
  const places = new Map(headers.map((header, index) => [header, index]));
  const splitter = new Splitter();
  let number = 0;
  let namesLength = 0;
  const rowOf = (source: string): FileRow => {
    const row: FileRow = { number: ++number, cells: [] };
    try {
      for (const [field, value] of Object.entries(parse(source) as object)) {
        if (!places.has(field)) namesLength += field.length;
        const place = places.get(field) ?? headers.push(field) - 1;
        places.set(field, place);
        row.cells[place] = toCell(value);
      }
    } catch (error) {
      row.broken = `it is not valid JSON (${messageOf(error)})`;
    }
    if (namesLength > limits.itemBytes) row.broken = 'with its own, the field names are over the limit of 1 MB';
    return row;
  };
  for await (const piece of text) {
    yield splitter.split(piece).map(rowOf);
    if (splitter.fault) break;
  }
  const broken = splitter.fault ?? (splitter.isComplete ? null : 'the file ends in the middle; it may be cut off');
  if (broken) yield [{ number: number + 1, cells: [], broken }];
}

function toCell(value: unknown): Cell {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  return isLosslessNumber(value) ? { number: String(value.value) } : stringify(value);
}

/** Finds where each top-level object ends, so that only one is in memory at a time. */
class Splitter {
  fault: string | null = null;
  private list: 'unseen' | 'none' | 'open' | 'closed' = 'unseen';
  private depth = 0;
  private openLists = 0;
  private inString = false;
  private escaped = false;
  private begun = '';
  private line = 1;

  get isComplete(): boolean {
    return this.depth === 0 && this.list !== 'open';
  }

  split(piece: string): string[] {
    const objects: string[] = [];
    let start = 0;
    for (let at = 0; at < piece.length && !this.fault; at++) {
      const char = piece.charAt(at);
      if (char === '\n') this.line += 1;
      if (this.depth === 0) {
        start = at;
        this.between(char);
      } else if (this.closes(char)) {
        objects.push(this.begun + piece.slice(start, at + 1));
        this.begun = '';
      }
    }
    if (this.depth > 0) this.begun += piece.slice(start);
    if (this.begun.length > mostRowLength) this.fault = `${rowTooLarge}; ${expected}`;
    return objects;
  }

  private between(char: string): void {
    if (/[\s,]/.test(char)) return;
    if (char === '[' && this.list === 'unseen') this.list = 'open';
    else if (char === ']' && this.list === 'open') this.list = 'closed';
    else if (char === '{' && this.list !== 'closed') {
      [this.depth, this.openLists] = [1, 0];
      if (this.list === 'unseen') this.list = 'none';
    } else if (char === '/' || char === '#') this.fault = `line ${this.line} has a comment, and JSON allows none`;
    else this.fault = `line ${this.line} has ${JSON.stringify(char)} outside an object; ${expected}`;
  }

  private closes(char: string): boolean {
    if (this.inString) {
      if (char === '\n') this.fault = `a quote on line ${this.line - 1} is not closed`;
      this.inString = this.escaped || char !== '"';
      this.escaped = !this.escaped && char === '\\';
    } else if (char === '"') this.inString = true;
    else if (char === '{') this.depth += 1;
    else if (char === '}') this.depth -= 1;
    else if (char === '[') this.openLists += 1;
    else if (char === ']') this.openLists -= 1;
    if (this.depth + this.openLists > mostLevels) this.fault = `it is nested over the limit of ${mostLevels} levels`;
    return this.depth === 0;
  }
}
