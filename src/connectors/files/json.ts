import { isLosslessNumber, parse, stringify } from 'lossless-json';
import { looseName } from '../../domain/column.js';
import { parseExactJson } from '../../domain/effect/exact-json.js';
import { badInput, messageOf } from '../../domain/errors.js';
import { limits } from '../../domain/limits.js';
import { SeveralSheets } from '../../domain/run/file-source.js';
import { shorten } from '../../domain/words.js';
import { type Cell, type FileRow, maxColumns, maxRowLength, rowTooLarge } from './cell.js';
import { jsonSpans, type Token } from './json-tokens.js';

const expected = 'a file must be one list of objects, or one object on each line';
const maxLevels = 64;

/**
 * The objects of a JSON list, of JSON Lines, or of the list in the field `list` of the file's one object.
 * A field that `headers` lacks is added to it.
 */
export async function* jsonRows(
  text: AsyncIterable<string>,
  list: string,
  headers: string[],
): AsyncGenerator<FileRow[]> {
  const places = new Map(headers.map((header, index) => [header, index]));
  let number = 0;
  let namesLength = 0;
  const rowOf = (record: RecordText): FileRow => {
    const row: FileRow = { number: ++number, cells: [] };
    if (typeof record !== 'string') return { ...row, broken: record.fault };
    try {
      // stream-json's own assembler would let a duplicate key pass, and drop a key named __proto__.
      for (const [field, value] of Object.entries(parse(record) as object)) {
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
  for await (const records of recordTexts(text, list)) yield records.map(rowOf);
}

function toCell(value: unknown): Cell {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  return isLosslessNumber(value) ? { number: String(value.value) } : stringify(value);
}

type RecordText = string | { fault: string };

async function* recordTexts(text: AsyncIterable<string>, list: string): AsyncGenerator<RecordText[]> {
  let recordDepth = list === '' ? undefined : 2;
  let inList = list === '';
  let record = null as string | null;
  for await (const spans of jsonSpans(text)) {
    const records: RecordText[] = [];
    const endWith = (fault: string): RecordText[] => [...records, { fault }];
    for (const { text, line, tokens, fault } of spans) {
      if (record !== null) record += text;
      for (const token of tokens) {
        const { name, value, depth } = token;
        const isFirst = recordDepth === undefined;
        recordDepth ??= name === 'startArray' ? 1 : 0;
        if (isTooDeep(token, recordDepth)) return yield endWith(`it is nested over the limit of ${maxLevels} levels`);
        if (list !== '' && name === 'keyValue' && depth === 1) inList = isNamed(`${value}`, list);
        const isAroundList = depth < recordDepth && (list !== '' || isFirst || name === 'endArray');
        if (!inList || isAroundList || depth > recordDepth) continue;
        if (name === 'startObject' && depth === recordDepth) record = text;
        else if (name === 'endObject' && record !== null) {
          records.push(record);
          record = null;
        } else {
          const shown = name.startsWith('start') ? (name === 'startArray' ? '[' : '{') : shorten(`${value}`, 40);
          return yield endWith(`line ${line} has ${JSON.stringify(shown)} outside an object; ${expected}`);
        }
      }
      if (record !== null && record.length > maxRowLength) return yield endWith(`${rowTooLarge}; ${expected}`);
      if (fault) return yield endWith(fault);
    }
    yield records;
  }
}

function isTooDeep({ name, depth }: Token, recordDepth: number): boolean {
  return depth - recordDepth >= maxLevels && name.startsWith('start');
}

/** A stored run may have the name as the file spells it, with escapes. */
function isNamed(field: string, name: string): boolean {
  return field === name || field === parseExactJson(`"${name}"`);
}

/**
 * The field that holds the records, as in a saved answer of an API: `{ "count": 2, "orders": [ … ] }`.
 * Empty unless the file is one object, and that is no record of the job itself.
 */
export async function wrappedList(
  text: AsyncIterable<string>,
  names: readonly string[],
  given: string | number | undefined,
  fileName: string,
): Promise<string> {
  const fields = await fieldsOfSoleObject(text);
  if (!fields) return '';
  const holding = (content: Content): string[] => [...fields.keys()].filter((name) => fields.get(name) === content);
  const [full, empty] = [holding('objects'), holding('empty list')];
  const lists = full.length > 0 ? full : empty;
  const choice = lists.map((name) => JSON.stringify(name)).join(', ');
  if (given !== undefined) {
    if ([...full, ...empty].some((field) => isNamed(field, `${given}`))) return `${given}`;
    throw badInput(`select.sheet: ${fileName} has no list ${JSON.stringify(given)}. It has: ${choice || 'none'}.`);
  }
  const wanted = new Set(names.map(looseName));
  if ([...fields.keys()].some((field) => wanted.has(looseName(field)))) return '';
  if (lists.length > 1) throw new SeveralSheets(lists, `${fileName} has the lists ${choice}`);
  return lists[0] ?? '';
}

type Content = 'objects' | 'empty list' | 'other';

/** Goes up to the first fault, which reading the records reports. */
async function fieldsOfSoleObject(text: AsyncIterable<string>): Promise<Map<string, Content> | null> {
  const fields = new Map<string, Content>();
  let field = '';
  let previous: Token | undefined;
  for await (const spans of jsonSpans(text)) {
    for (const token of spans.flatMap(({ tokens }) => tokens)) {
      const { name, value, depth } = token;
      if (depth === 0 && name !== (previous ? 'endObject' : 'startObject')) return null;
      if (isTooDeep(token, 2)) return fields;
      if (name === 'keyValue' && depth === 1) {
        field = `${value}`;
        fields.set(field, fields.get(field) ?? 'other');
      } else if (previous?.name === 'startArray' && previous.depth === 1) {
        if (name === 'startObject') fields.set(field, 'objects');
        if (name === 'endArray') fields.set(field, 'empty list');
      }
      previous = token;
    }
    // It is then read as one record, and refused for its size.
    if (fields.size > maxColumns) return null;
  }
  return fields;
}
