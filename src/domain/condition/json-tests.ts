// Tests that look inside JSON are evaluated here and never by a database, so they mean the same on every target.
import { isList, isObject, membersOf, withoutSpaces } from '../json-path/members.js';
import type { Path } from '../json-path/path.js';
import { orUnreadable, readPath, Unreadable, valueOfJson } from '../json-path/read.js';
import { fieldOf, type Row, type Value } from '../value.js';
import { allOf, anyOf, type Condition, type Field, operandsOf } from './tree.js';

/** Throws `Unreadable`. */
export function jsonIn(row: Row, path: Path): string | undefined {
  return readPath(fieldOf(row, path.column.name), path);
}

/** A missing path is null, and a list or an object is its text without spaces. */
export function valueIn(row: Row, { name, path }: Field): Value {
  return path ? comparable(jsonIn(row, path)) : fieldOf(row, name);
}

function comparable(json: string | undefined): Value {
  if (isObject(json) || isList(json)) return { json: withoutSpaces(json) };
  return json === undefined ? null : valueOfJson(json);
}

/** A list's elements or an object's keys. Null if there is neither at the path. */
export function contentsOf(row: Row, path: Path): Value[] | null {
  const json = jsonIn(row, path);
  if (!isObject(json) && !isList(json)) return null;
  return membersOf(json).map(({ key, value }) => key ?? comparable(value));
}

export function pathsOf(condition: Condition): Path[] {
  if ('parts' in condition) return condition.parts.flatMap(pathsOf);
  return operandsOf(condition).flatMap(({ path }) => path ?? []);
}

/** What is left of a condition if the tests that `isOpen` picks are taken to hold. Null if that is every row. */
function assuming(condition: Condition, isOpen: (test: Condition) => boolean): Condition | null {
  if (!('parts' in condition)) return isOpen(condition) ? null : condition;
  const parts = condition.parts.flatMap((part) => assuming(part, isOpen) ?? []);
  if (condition.op === 'or') return parts.length < condition.parts.length ? null : anyOf(parts);
  return parts.length > 0 ? allOf(parts) : null;
}

/** The part that a database can answer. It holds for every row that the whole holds for. */
export function withoutPaths(condition: Condition): Condition | null {
  return pathsOf(condition).length === 0 ? condition : assuming(condition, (test) => pathsOf(test).length > 0);
}

/** Why a test cannot be decided for this row, and what is left to decide. Null if all can. */
export function undecided(condition: Condition, row: Row): { cause: string; rest: Condition | null } | null {
  let cause: string | undefined;
  const rest = assuming(condition, (test) => {
    const results = test.op === 'json' ? [] : pathsOf(test).map((path) => orUnreadable(() => jsonIn(row, path)));
    const fault = results.find((result) => result instanceof Unreadable);
    cause ??= fault?.message;
    return fault !== undefined;
  });
  return cause === undefined ? null : { cause, rest };
}
