// Values stand in a statement as digits or in hex. No setting of the server can read either as anything else, and their
// types are ours to choose, where the server would guess a parameter's.
import type { Type } from './types.js';

export function bytesSql(hex: string, charset = 'binary'): string {
  return `_${charset} x'${hex}'`;
}

export function textSql(text: string): string {
  return bytesSql(Buffer.from(text).toString('hex'), 'utf8mb4');
}

export function doubleSql(float: number): string {
  return Object.is(float, -0) ? '-0e0' : float.toExponential();
}

export function utf8Bytes(sql: string): string {
  return `cast(convert(${sql} using utf8mb4) as binary)`;
}

/** The text as its column compares it. Null if the character set lacks one of its characters, which would become "?". */
export function collatedSql(text: string, { charset, collation }: Type): string {
  const given = textSql(text);
  const converted = `convert(${given} using ${charset})`;
  const isSafe = charset === 'utf8mb4' || /^[\w .-]*$/.test(text);
  const checked = isSafe ? converted : `if(${utf8Bytes(converted)} = ${utf8Bytes(given)}, ${converted}, null)`;
  return `${checked} collate "${collation}"`;
}

/** A table of these rows of SQL, with the columns `column1`, `column2` and so on. */
export function rowsSql(rows: string[][], name = (index: number): string => `column${index + 1}`): string {
  const [first = [], ...others] = rows;
  const named = first.map((cell, index) => `${cell} as ${name(index)}`);
  return `(select ${[named, ...others].join(' union all select ')})`;
}
