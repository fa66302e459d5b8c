import { type Column, nestedType } from '../column.js';
import { canonical, exactJsonText, parseExactJson } from '../effect/exact-json.js';
import { badInput } from '../errors.js';
import type { Value } from '../value.js';
import { showValue } from '../words.js';
import { isList, isObject, membersOf, withMembers, withoutSpaces } from './members.js';
import { isArrayColumn, type Path, pathText, type Step } from './path.js';
import { jsonToArray } from './postgres-array.js';
import { documentOf, placeOf, valueOfJson } from './read.js';

export interface Edit {
  steps: Step[];
  /** Undefined removes the key or the element. */
  json: string | undefined;
}

/** The column's value after these edits. `isRecord` is for a REST record, whose fields nest without being text. */
export function editValue(old: Value, edits: readonly Edit[], column: Column, isRecord = false): Value {
  const document = documentOf(old, column);
  const json = edited(document, edits, { column, steps: [] });
  if (json === document) return old;
  if (json === undefined) return null;
  if (isArrayColumn(column)) return jsonToArray(json);
  if (typeof old === 'string' && document !== undefined) return old.replace(document, () => json);
  if (column.type !== nestedType && !(isRecord && column.kind === 'any')) return json;
  return { json: withoutSpaces(json) };
}

/** An edit of `path` itself comes first, then those inside it. All indexes mean the list before any removal. */
function edited(old: string | undefined, edits: readonly Edit[], path: Path): string | undefined {
  const own = edits.findLast(({ steps }) => steps.length === path.steps.length);
  const json = own ? replaced(old, own.json) : old;
  const inner = edits.filter(({ steps }) => steps.length > path.steps.length);
  if (inner.length === 0) return json;
  const parent = json === undefined || json === 'null' ? '{}' : json;
  const before = membersOf(parent);
  const members: { key?: string; value: string | undefined }[] = [...before];
  const places = new Set<number>();
  for (const step of new Set(inner.flatMap(({ steps }) => steps[path.steps.length] ?? []))) {
    const place = placeOf(parent, before, step, path);
    const within = { ...path, steps: [...path.steps, step] };
    const member = before[place];
    const ofStep = inner.filter(({ steps }) => steps[path.steps.length] === step);
    const value = edited(member?.value, ofStep, within);
    if (places.has(place)) throw badInput(`${pathText(within)} is set twice`);
    if (member) {
      places.add(place);
      members[place] = { ...member, value };
    } else if (value !== undefined) {
      if (!isObject(parent) || typeof step === 'number') throw noPlace(json, step, path);
      members.push({ key: step, value });
    }
  }
  if (members.every(({ value }, index) => value === before[index]?.value)) return json;
  return withMembers(
    parent,
    members.flatMap(({ value, ...member }) => (value === undefined ? [] : { ...member, value })),
  );
}

function noPlace(json: string | undefined, step: Step, path: Path): Error {
  if (isList(json) && /^-?\d+$/.test(String(step)))
    return badInput(`${pathText(path)} is a list with no element ${step}; add one with \`array_add\``);
  const wanted = typeof step === 'number' ? 'a list' : 'an object';
  return badInput(`${pathText(path)} is ${showValue(valueOfJson(json))}, not ${wanted}`);
}

/** What stays the same keeps its spelling: the whole value, or the elements of a list. */
function replaced(old: string | undefined, json: string | undefined): string | undefined {
  if (old === undefined || json === undefined) return json;
  if (meaningOf(old) === meaningOf(json)) return old;
  if (!isList(old) || !isList(json)) return json;
  const spellings = new Map<string, string[]>();
  for (const { value } of membersOf(old).reverse()) {
    const meaning = meaningOf(value);
    const alike = spellings.get(meaning) ?? [];
    alike.push(value);
    spellings.set(meaning, alike);
  }
  return withMembers(
    old,
    membersOf(json).map(({ value }) => ({ value: spellings.get(meaningOf(value))?.pop() ?? value })),
  );
}

/** The same for two texts that differ only in spacing, escapes, the order of keys or the spelling of numbers. */
export function meaningOf(json: string): string {
  const parsed = parseExactJson(json);
  try {
    return parsed === undefined ? json : exactJsonText(canonical(parsed));
  } catch {
    // It is nested too deeply for the stack.
    return json;
  }
}
