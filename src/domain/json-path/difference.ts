import { toText, type Value } from '../value.js';
import { counted, shorten, showValue } from '../words.js';
import { meaningOf } from './edit.js';
import { isList, isObject, membersOf } from './members.js';
import { pathText, type Step } from './path.js';
import { isJson, valueOfJson } from './read.js';

/** One place at which two JSON values differ, with both sides worded for a person. */
export interface PathChange {
  path: string;
  before: string;
  after: string;
}

const deepest = 32;
const mostShown = 10;
/** A list or a new value of up to this many characters reads best as a whole. */
const shortText = 80;

/** Where two values of a field differ. Empty unless both are JSON objects, or lists too long to be shown. */
export function pathChanges(field: string, before: Value, after: Value): PathChange[] {
  const json = toText(after).trim();
  const old = before === null && json.length > shortText ? '{}' : toText(before).trim();
  if (old === json || !goesInto(old, json) || !isJson(old) || !isJson(json)) return [];
  const found = differences(old, json, []);
  const changes = found.slice(0, mostShown).map(([steps, from, to]) => ({
    path: shorten(pathText({ column: { name: field }, steps }), 200),
    before: showValue(valueOfJson(from)),
    after: showValue(valueOfJson(to)),
  }));
  const more = found.length - mostShown;
  return more > 0
    ? [...changes, { path: `${counted(more, 'more place')} in ${field}`, before: '…', after: '…' }]
    : changes;
}

function goesInto(old: string, json: string): boolean {
  if (isList(old) && isList(json)) return Math.max(old.length, json.length) > shortText;
  return isObject(old) && isObject(json);
}

type Difference = [steps: Step[], before: string | undefined, after: string | undefined];

function differences(old: string | undefined, json: string | undefined, steps: Step[]): Difference[] {
  if (old === json) return [];
  if (old === undefined || json === undefined) return [[steps, old, json]];
  if (steps.length === deepest || !goesInto(old, json)) {
    return meaningOf(old) === meaningOf(json) ? [] : [[steps, old, json]];
  }
  if (isList(old)) return listDifferences(old, json, steps);
  const [from, to] = [old, json].map((text) => new Map(membersOf(text).map(({ key = '', value }) => [key, value])));
  const keys = new Set([...(from?.keys() ?? []), ...(to?.keys() ?? [])]);
  return [...keys].flatMap((key) => differences(from?.get(key), to?.get(key), [...steps, key]));
}

/** A common end is left out, so that one removed element does not show as a change of all after it. */
function listDifferences(old: string, json: string, steps: Step[]): Difference[] {
  const [from = [], to = []] = [old, json].map((text) => membersOf(text).map(({ value }) => value));
  while (from.length > 0 && from.at(-1) === to.at(-1)) for (const list of [from, to]) list.pop();
  const longer = from.length > to.length ? from : to;
  return longer.flatMap((_, index) => differences(from[index], to[index], [...steps, index]));
}
