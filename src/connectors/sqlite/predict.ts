import type { Column } from '../../domain/column.js';
import type { Answer } from '../../domain/connector.js';
import type { Value } from '../../domain/value.js';
import { showValue } from '../../domain/words.js';
import { type Description, type ForeignKey, quoteName } from '../sql/driver.js';
import { answer, itemRefused } from '../sql/refused.js';
import type { SqliteFile } from './file.js';
import { type Cell, fromCell, toCell } from './values.js';

const numeral = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;
const strictTypes: Record<string, (cell: Cell) => boolean> = {
  INT: (cell) => typeof cell === 'bigint',
  INTEGER: (cell) => typeof cell === 'bigint',
  REAL: (cell) => typeof cell === 'number',
  TEXT: (cell) => typeof cell === 'string',
  BLOB: Buffer.isBuffer,
};

/** A key that names no columns refers to the primary key. One that leads nowhere is left to the write. */
const foreignKeysSql = `
  select parent.name, json_group_array(key."from"), json_group_array(other.name)
  from pragma_foreign_key_list(?) as key
  join sqlite_schema as parent on parent.type = 'table' and parent.name = key."table" collate nocase
  left join pragma_table_xinfo(parent.name) as other
    on iif(key."to" is null, other.pk = key.seq + 1, other.name = key."to" collate nocase)
  group by key.id having count(other.name) = count(*)`;

export function foreignKeysOf(file: SqliteFile, { shape }: Description): ForeignKey[] {
  return file.all<[string, string, string]>(foreignKeysSql, [shape.name]).map(([parent, from, to]) => ({
    parent,
    quotedParent: quoteName(parent),
    from: JSON.parse(from),
    to: JSON.parse(to),
  }));
}

export function isStrict(file: SqliteFile, { shape }: Description): boolean {
  return file.all('select 1 from pragma_table_list(?) where strict', [shape.name]).length > 0;
}

/** SQLite keeps any value in any column, and ignores lengths, unless the table is STRICT. */
export function convertValue(value: Value, column: Column, strict: boolean): Promise<Answer<Value>> {
  return answer(async () => {
    const given = toCell(value, column);
    if (typeof value === 'object' && value !== null && 'rawText' in value) return value;
    const cell = strict && /^any$/i.test(column.type) ? given : withAffinity(given, column);
    // Past 64 bits an integer would be stored as a float, without its last digits.
    if (/int/i.test(column.type) && typeof cell === 'number' && Math.abs(cell) >= 2 ** 63) {
      throw itemRefused(`${showValue(value)} is out of range for an integer`);
    }
    if (strict && cell !== null && strictTypes[column.type.toUpperCase()]?.(cell) === false) {
      throw itemRefused(`${showValue(value)} cannot be stored in a column of type ${column.type}`);
    }
    return fromCell(cell);
  });
}

function withAffinity(cell: Cell, { kind, type }: Column): Cell {
  if (kind === 'text' || kind === 'bytes' || type === '') return cell;
  const number = typeof cell === 'string' && numeral.test(cell) ? Number(cell) : cell;
  if (/real|floa|doub/i.test(type) && !/int/i.test(type)) return typeof number === 'bigint' ? Number(number) : number;
  return typeof number === 'number' && Number.isInteger(number) && Math.abs(number) < 2 ** 63 ? BigInt(number) : number;
}
