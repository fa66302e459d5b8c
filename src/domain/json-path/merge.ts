// Three-way comparisons of JSON objects, key by key. A list counts as one value, since its elements have no names.
import { toScalar, toText, type Value } from '../value.js';
import { meaningOf } from './edit.js';
import { isList, isObject, membersOf, withMembers, withoutSpaces } from './members.js';
import { isJson } from './read.js';

type Part = string | undefined;

const clash = Symbol('clash');
const deepest = 64;

/** `other` with the changes that lead from `from` to `to`. Undefined if it has another change in one of their places. */
export function mergeValues(from: Value, to: Value, other: Value): Value | undefined {
  const parts = [from, to, other].map(textOf);
  if (!parts.every((part) => part === undefined || isJson(part))) return undefined;
  const json = merged(parts[0], parts[1], parts[2], 0);
  if (json === clash) return undefined;
  if (json === parts[2]) return other;
  if (json === parts[1] || json === undefined) return to;
  return typeof other === 'string' ? json : { json: withoutSpaces(json) };
}

function merged(from: Part, to: Part, other: Part, depth: number): Part | typeof clash {
  if (isSame(from, to) || isSame(other, to)) return other;
  if (from === other) return to;
  const [before, after, now] = [from, to, other].map(keysOf);
  const hasKeys = isObject(from) && isObject(other) && before && after && now && depth < deepest;
  if (!hasKeys) return isSame(from, other) ? to : clash;
  const members = [];
  const written = new Map(membersOf(other).map((member) => [member.key, member]));
  for (const key of new Set([...now.keys(), ...after.keys()])) {
    const value = merged(before.get(key), after.get(key), now.get(key), depth + 1);
    if (value === clash) return clash;
    if (value !== undefined) members.push({ ...written.get(key), key, value });
  }
  // An object that is to go stays if it has gained other keys.
  return members.length === 0 && !isObject(to) ? to : withMembers(other, members);
}

/** Whether `now` may still show some of the change from `from` to `to`, although it is not `to`. */
export function keepsPartOf(from: Value, to: Value, now: Value): boolean {
  return keepsPart(textOf(from), textOf(to), textOf(now), 0);
}

function keepsPart(from: Part, to: Part, now: Part, depth: number): boolean {
  if (isSame(from, to) || isSame(from, now)) return false;
  if (!(isObject(to) && isObject(now)) && !(isList(to) && isList(now))) return depth > 0 && isSame(to, now);
  const [before, after, current] = [from, to, now].map(keysOf);
  // In a list, or in an array of PostgreSQL, there is no telling.
  if (!after || !current || depth === deepest) return true;
  const keys = new Set([...(before?.keys() ?? []), ...after.keys()]);
  return [...keys].some((key) => keepsPart(before?.get(key), after.get(key), current.get(key), depth + 1));
}

export function meansTheSame(a: Value, b: Value): boolean {
  return isSame(textOf(a), textOf(b));
}

function textOf(value: Value): Part {
  return toScalar(value) === null ? undefined : toText(value).trim();
}

function isSame(a: Part, b: Part): boolean {
  return a === b || (a !== undefined && b !== undefined && meaningOf(a) === meaningOf(b));
}

/** Null or nothing is an object that is still to be made. Undefined for any other value, and if a key stands twice. */
function keysOf(json: Part): Map<string, string> | undefined {
  if (json === undefined || json === 'null') return new Map();
  if (!isObject(json) || !isJson(json)) return undefined;
  const members = membersOf(json);
  const keys = new Map(members.map(({ key = '', value }) => [key, value]));
  return keys.size === members.length ? keys : undefined;
}
