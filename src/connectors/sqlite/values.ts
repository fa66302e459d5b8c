import { isUtf8 } from 'node:buffer';
import type { Column } from '../../domain/column.js';
import { fromFloat, fromInteger, toText, type Value } from '../../domain/value.js';
import { itemRefused } from '../sql/refused.js';

/** What better-sqlite3 gives and takes, with safe integers on. It binds every `number` as a float. */
export type Cell = null | string | bigint | number | Buffer;

export function fromCell(cell: Cell): Value {
  if (cell === null || typeof cell === 'string') return cell;
  if (typeof cell === 'bigint') return fromInteger(cell);
  if (typeof cell === 'number') return fromFloat(cell);
  return { bytes: cell.toString('hex') };
}

/** The driver puts U+FFFD in place of bytes that it cannot decode. */
export function mayBeGarbled(cell: Cell): boolean {
  return typeof cell === 'string' && cell.includes('\uFFFD');
}

/** Selects a column with its text in hex, for `fromHexCell`. */
export function withHexText(quotedColumn: string): string {
  return `case typeof(${quotedColumn}) when 'text' then hex(${quotedColumn}) else ${quotedColumn} end`;
}

export function fromHexCell(cell: Cell, encoding: string): Value {
  if (typeof cell !== 'string') return fromCell(cell);
  const bytes = Buffer.from(cell, 'hex');
  if (encoding === 'UTF-8' && isUtf8(bytes)) return bytes.toString();
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return { rawText: cell.toLowerCase() };
  }
}

export function bind(value: Value, column: Column, parameters: unknown[]): string {
  parameters.push(toCell(value, column));
  // The plus drops the cast's affinity, so that it compares like any other parameter.
  return value !== null && typeof value === 'object' && 'rawText' in value ? '+cast(? as text)' : '?';
}

export function canHold(value: Value): boolean {
  return !(value !== null && typeof value === 'object' && 'float' in value && value.float === 'NaN');
}

export function toCell(value: Value, column: Column): Cell {
  if (value === null || typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 1n : 0n;
  if (typeof value === 'object') {
    if ('bytes' in value) return Buffer.from(value.bytes, 'hex');
    if ('rawText' in value) return Buffer.from(value.rawText, 'hex');
    if ('json' in value) return value.json || null;
  }
  if (column.kind === 'text') return toText(value);
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if ('decimal' in value) return fromDigits(value.decimal);
  if (!canHold(value)) throw itemRefused(`SQLite cannot store NaN in "${column.name}".`);
  return Number(value.float);
}

function fromDigits(digits: string): bigint | number {
  if (!/^-?\d+$/.test(digits)) return Number(digits);
  const integer = BigInt(digits);
  return BigInt.asIntN(64, integer) === integer ? integer : Number(digits);
}
