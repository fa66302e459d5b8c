// A saved answer of an API has its records one level down: { "count": 2, "orders": [ … ] }.
import { looseName } from '../../domain/column.js';
import { badInput } from '../../domain/errors.js';
import { mostColumns } from './cell.js';

const longestName = 200;

/** Follows JSON text just far enough to know which field of the outermost object each character is in. */
class Outline {
  depth = 0;
  field = '';
  readonly fields = new Set<string>();
  /** The fields that hold a list of objects. */
  readonly lists = new Set<string>();
  readonly emptyLists = new Set<string>();
  private quoted = '';
  private inString = false;
  private escaped = false;
  private previous = '';

  see(char: string): void {
    if (this.inString) {
      this.inString = this.escaped || char !== '"';
      this.escaped = !this.escaped && char === '\\';
      if (this.inString && this.depth === 1 && this.quoted.length < longestName) this.quoted += char;
      return;
    }
    if (char <= ' ') return;
    if (this.depth === 2 && this.previous === '[') {
      if (char === '{') this.lists.add(this.field);
      if (char === ']') this.emptyLists.add(this.field);
    }
    this.previous = char;
    if (char === '"') [this.inString, this.quoted] = [true, ''];
    else if (char === '{' || char === '[') this.depth += 1;
    else if (char === '}' || char === ']') this.depth -= 1;
    else if (char === ':' && this.depth === 1) {
      this.field = this.quoted;
      this.fields.add(this.field);
    }
  }
}

/** The field that holds the records. Empty unless the file is one object, and that is no record of the job itself. */
export async function wrappedList(
  text: AsyncIterable<string>,
  names: readonly string[],
  given: string | number | undefined,
  fileName: string,
): Promise<string> {
  const outline = await outlineOfSoleObject(text);
  if (!outline) return '';
  const lists = [...(outline.lists.size > 0 ? outline.lists : outline.emptyLists)];
  const choice = lists.map((name) => JSON.stringify(name)).join(', ');
  if (given !== undefined) {
    if (lists.includes(`${given}`) || outline.emptyLists.has(`${given}`)) return `${given}`;
    throw badInput(`select.sheet: ${fileName} has no list ${JSON.stringify(given)}. It has: ${choice || 'none'}.`);
  }
  const wanted = new Set(names.map(looseName));
  if ([...outline.fields].some((field) => wanted.has(looseName(field)))) return '';
  if (lists.length > 1) throw badInput(`${fileName} has the lists ${choice}. Name one as select.sheet.`);
  return lists[0] ?? '';
}

async function outlineOfSoleObject(text: AsyncIterable<string>): Promise<Outline | null> {
  const outline = new Outline();
  let hasBegun = false;
  for await (const piece of text) {
    for (const char of piece) {
      if (outline.depth === 0 && char > ' ') {
        if (hasBegun || char !== '{') return null;
        hasBegun = true;
      }
      outline.see(char);
      // It is then read as one record, and refused for its size.
      if (outline.fields.size > mostColumns) return null;
    }
  }
  return outline.depth === 0 ? outline : null;
}

/** The text of that field's list. Line ends before it stay, so that a fault is named by its true line. */
export async function* listIn(text: AsyncIterable<string>, field: string): AsyncGenerator<string> {
  const outline = new Outline();
  for await (const piece of text) {
    const kept: string[] = [];
    for (const char of piece) {
      const before = outline.depth;
      outline.see(char);
      if (char === '\n' || (outline.field === field && Math.max(before, outline.depth) > 1)) kept.push(char);
    }
    yield kept.join('');
  }
}
