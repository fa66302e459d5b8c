import { isUtf8 } from 'node:buffer';
import { fromFloat, fromInteger, type Value } from '../../domain/value.js';
import { utf8Bytes } from './literals.js';
import { clockText, isZero } from './times.js';
import type { Type } from './types.js';

/** No UTF-8 text starts with this byte. */
const rawMark = 0xff;
const losslessCharsets = /^(utf|latin1$)/;

/** What a row holds, as an expression. Conditions test this very expression, so they agree with the rows that are read. */
export function valueSql(sql: string, type: Type): string {
  switch (type.family) {
    case 'integer':
      // A year would read the 5 that it is compared with as 2005.
      return type.name === 'bit' || type.name === 'year' ? `cast(${sql} as unsigned)` : sql;
    case 'float':
      if (type.name === 'float') return shortestFloat(sql);
      return type.scale === undefined ? sql : `cast(${sql} as double)`;
    case 'date':
      return `concat(${sql})`;
    case 'datetime':
      return clockText(sql, type);
    case 'timestamp':
      return `concat(${clockText(sql, type)}, if(${isZero(sql)}, '', '+00'))`;
    default:
      return sql;
  }
}

/** The server prints six digits of a float, and that loses some. These are the fewest digits that give it back. */
function shortestFloat(sql: string): string {
  const exact = `cast(${sql} as double)`;
  const ifSame = (digits: string): string => `when cast(${digits} as float) = ${exact} then ${digits}`;
  const rounded = [6, 7, 8].map((more) => ifSame(`round(${exact}, ${more} - floor(log10(abs(${exact}))))`));
  const extreme = `when abs(${exact}) not between 1e-14 and 1e22 then ${exact}`;
  return `(case ${ifSame(`cast(concat(${sql}) as double)`)} ${extreme} ${rounded.join(' ')} else ${exact} end)`;
}

/** For a select list. Text that would not come back from UTF-8 as the same bytes is fetched as those, behind a mark. */
export function fetchSql(sql: string, type: Type): string {
  if (type.family !== 'text' || losslessCharsets.test(type.charset)) return valueSql(sql, type);
  const [own, back] = [sql, `convert(convert(${sql} using utf8mb4) using ${type.charset})`].map(
    (text) => `cast(${text} as binary)`,
  );
  return `if(${own} = ${back}, ${utf8Bytes(sql)}, concat(x'${rawMark.toString(16)}', ${own}))`;
}

export function fromCell(cell: Buffer | null, { family }: Type): Value {
  if (cell === null) return null;
  switch (family) {
    case 'integer':
      return fromInteger(BigInt(cell.toString()));
    case 'decimal':
      // `zerofill` pads it.
      return { decimal: cell.toString().replace(/^0+(?=\d)/, '') };
    case 'float':
      return fromFloat(Number(cell.toString()));
    case 'bytes':
      return { bytes: cell.toString('hex') };
    default:
      return isUtf8(cell) ? cell.toString() : { rawText: cell.toString('hex', cell[0] === rawMark ? 1 : 0) };
  }
}
