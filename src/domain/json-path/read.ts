import { HoldpointError } from '../errors.js';
import { absent, toText, type Value } from '../value.js';
import { showValue } from '../words.js';
import { isList, isObject, type Member, membersOf } from './members.js';
import { isArrayColumn, type Path, pathText, type Step } from './path.js';
import { arrayToJson } from './postgres-array.js';

/** A value in which no path can be followed with certainty. */
export class Unreadable extends HoldpointError {
  constructor(message: string) {
    super('bad_input', message);
  }
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The JSON text that a column holds, or undefined for null. Throws `Unreadable`. */
export function documentOf(value: Value, column: Path['column']): string | undefined {
  if (value === null || (typeof value === 'object' && 'json' in value)) return value?.json || undefined;
  const text = isArrayColumn(column) ? arrayToJson(toText(value), column.type) : toText(value);
  if (text !== undefined && isJson(text)) return text.trim();
  const wanted = isArrayColumn(column) ? 'an array that a path can read' : 'JSON';
  throw new Unreadable(`${column.name} is not ${wanted}: it holds ${showValue(value)}`);
}

/** Where the step leads among the members of `json`; -1 for nowhere. `path` names `json`. */
export function placeOf(json: string, members: readonly Member[], step: Step, path: Path): number {
  if (isList(json)) {
    const index = typeof step === 'number' || /^\d+$/.test(step) ? Number(step) : Number.NaN;
    return index >= -members.length && index < members.length ? (index + members.length) % members.length : -1;
  }
  const place = members.findIndex(({ key }) => key === step);
  if (place === members.findLastIndex(({ key }) => key === step)) return place;
  // SQLite would read the first, and PostgreSQL the last.
  throw new Unreadable(`${pathText(path)} has the key ${JSON.stringify(step)} twice`);
}

/** The JSON text at a path in a column's value, or undefined if there is none. Throws `Unreadable`. */
export function readPath(value: Value, { column, steps }: Path): string | undefined {
  let json = documentOf(value, column);
  for (const [depth, step] of steps.entries()) {
    if (json === undefined) break;
    const members = membersOf(json);
    json = members[placeOf(json, members, step, { column, steps: steps.slice(0, depth) })]?.value;
  }
  return json;
}

/** A number keeps its spelling, and a list or an object its text. */
export function valueOfJson(json: string | undefined): Value {
  if (json === undefined) return absent;
  if (isObject(json) || isList(json)) return { json };
  if (!/^[-\d]/.test(json)) return JSON.parse(json);
  const number = Number(json);
  return String(number) === json && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : { decimal: json };
}

/** Undefined for `absent`. Bytes, and numbers that JSON lacks, become text. */
export function jsonOfValue(value: Value): string | undefined {
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  if ('json' in value) return value.json || undefined;
  const digits = 'decimal' in value ? value.decimal : 'float' in value ? value.float : '';
  return isJson(digits) ? digits : JSON.stringify(toText(value));
}

/** What `read` gives, or the reason why it cannot. */
export function orUnreadable<T>(read: () => T): T | Unreadable {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}
