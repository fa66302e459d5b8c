import Big from 'big.js';
import type { Column } from '../../domain/column.js';
import { isBytes } from '../../domain/condition/order.js';
import { toText, type Value } from '../../domain/value.js';
import { shorten, showValue } from '../../domain/words.js';
import { itemRefused } from '../sql/refused.js';
import { bytesSql, collatedSql, doubleSql, textSql } from './literals.js';
import { exactSql, numberOf, rangeOf } from './numbers.js';
import { parseTime, timeSql } from './times.js';
import { holdsTime, type Type, typeOf } from './types.js';

type Given = Exclude<Value, null>;

const greatestFloat = 3.4028234663852886e38;

export function unfit(value: Value, { type }: Pick<Column, 'type'>, problem = 'is not a value of'): Error {
  return itemRefused(`${showValue(value)} ${problem} ${shorten(type, 200)}`);
}

export function isRaw(value: Value): value is { rawText: string } {
  return value !== null && typeof value === 'object' && 'rawText' in value;
}

/** What a server that is not strict stores in an enum for a wrong label. Only such a mode can store it again. */
export function isEnumError(value: Value, column: Column): boolean {
  const { name, labels } = typeOf(column);
  return value === '' && name === 'enum' && !labels.includes('');
}

/** The SQL to assign to the column. It refuses what is plainly unfit; for the rest the session is strict. */
export function assignedSql(value: Value, column: Column): string {
  if (value === null) return 'null';
  const type = typeOf(column);
  if (column.kind === 'number') return numberSql(value, column, type);
  if (holdsTime(type)) {
    const time = parseTime(toText(value));
    if (!time || (type.family === 'timestamp' && time.flaw && time.flaw !== 'zero')) throw unfit(value, column);
    return timeSql(time, type);
  }
  if (type.family === 'bytes') return bytesSql(hexOf(value));
  if (isRaw(value) || isBytes(value)) return bytesSql(hexOf(value), type.charset);
  return textSql(type.family === 'labels' ? labelled(value, column) : toText(value));
}

export function hexOf(value: Given): string {
  if (isBytes(value)) return value.bytes;
  return isRaw(value) ? value.rawText : Buffer.from(toText(value)).toString('hex');
}

function numberSql(value: Given, column: Column, type: Type): string {
  const number = numberOf(value);
  if (!number) throw unfit(value, column);
  const sql = type.family === 'float' ? floatSql(value, number, type) : exactSql(rounded(value, number, type), type);
  if (sql === null) throw unfit(value, column, 'is out of range for');
  return sql;
}

function floatSql(value: Given, number: Big, type: Type): string | null {
  const float = typeof value === 'object' && 'float' in value ? Number(value.float) : number.toNumber();
  const { name, size, isUnsigned } = type;
  const limit = name === 'float' ? greatestFloat : Number.MAX_VALUE;
  const greatest = size === undefined ? limit : Math.min(limit, rangeOf(type)[1].toNumber());
  const nearest = name === 'float' && size !== undefined ? Math.fround(greatest) : greatest;
  return Math.abs(float) > Math.max(greatest, nearest) || (isUnsigned && float < 0) ? null : doubleSql(float);
}

/** As the server rounds: a float's half goes to the even integer, and 69 is the year 2069. */
function rounded(value: Given, number: Big, { name, family, scale = 0 }: Type): Big | null {
  const near = number.round(
    scale,
    family === 'integer' && typeof value === 'number' ? Big.roundHalfEven : Big.roundHalfUp,
  );
  if (name !== 'year' || near.lte(0) || near.gt(1900)) return near;
  return near.gt(99) ? null : near.plus(near.lt(70) ? 2000 : 1900);
}

/** The value of an enum or set as its column spells it. The server would take a stray number for a label's position. */
export function labelled(value: Given, column: Column): string {
  const { name, labels, collation } = typeOf(column);
  const text = toText(value);
  // The catalogue shows a label's emoji as "?", so only the server can tell.
  if (text === '' || (/[^\0-\uffff]/u.test(text) && column.type.includes('?'))) return text;
  const folded = (label: string): string =>
    (collation.endsWith('_ci') ? label.toLowerCase() : label).replace(/ +$/, '');
  const given = (name === 'set' ? text.split(',') : [text]).map(folded);
  const found = labels.filter((label) => given.includes(folded(label)));
  if (found.length < new Set(given).size) throw unfit(value, column);
  return found.join();
}

/** The SQL to compare the column with, by its index. It is null, and so equals nothing, if no row can hold the value. */
export function comparedSql(value: Value, column: Column): string {
  if (value === null) return 'null';
  const type = typeOf(column);
  switch (type.family) {
    case 'integer':
    case 'decimal': {
      const number = numberOf(value);
      return type.name === 'year' && number?.gt(0) && number.lt(1901) ? 'null' : (exactSql(number, type) ?? 'null');
    }
    case 'float': {
      const number = numberOf(value);
      const sql = number && floatSql(value, number, type);
      return sql ? `cast(${sql} as ${type.name})` : 'null';
    }
    case 'text':
    case 'labels':
      if (!isRaw(value)) return collatedSql(toText(value), type);
      return `${bytesSql(value.rawText, type.charset)} collate "${type.collation}"`;
    case 'date':
    case 'datetime':
    case 'timestamp': {
      const time = parseTime(toText(value));
      if (!time || (type.family === 'date' && /[1-9]/.test(time.clock))) return 'null';
      return `cast(${timeSql(time, type)} as ${type.family === 'date' ? 'date' : 'datetime(6)'})`;
    }
    default:
      return assignedSql(value, column);
  }
}

/** An index sorts an enum or set by the positions of its labels, but the server compares it with text as text. */
export function orderedSql(value: Value, column: Column): string {
  const { name, family, labels } = typeOf(column);
  if (family !== 'labels') return comparedSql(value, column);
  if (value === '' && !(name === 'enum' && labels.includes(''))) return '0';
  const places = (name === 'set' ? toText(value).split(',') : [toText(value)]).map((label) => labels.indexOf(label));
  if (places.includes(-1)) throw unfit(value, column, 'cannot be part of a key, as the catalogue misspells it in');
  return `${places.reduce((sum, place) => sum + (name === 'set' ? 1n << BigInt(place) : BigInt(place + 1)), 0n)}`;
}
