import { type Column, columnNamed, columnsLike } from '../column.js';
import { nameText } from '../condition/text.js';
import { Tokens } from '../condition/tokens.js';
import { badInput } from '../errors.js';
import type { Scalar } from '../value.js';
import { type DottedName, isArrayColumn, mayHoldJson, pathInto, type Step, stepText } from './path.js';

/** What a key of `set` names: a column, or with steps a place in its JSON. */
export interface Destination {
  column: Column;
  steps: Step[];
}

const mostSteps = 64;

/** A column of that very name wins. */
export function destinationOf(name: string, columns: readonly Column[], owner: string): Destination {
  const path = columnsLike(name, columns).length === 0 ? pathInto(dottedName(name), columns) : null;
  if (!path) return { column: columnNamed(name, columns, owner), steps: [] };
  const { column, steps } = path;
  if (!mayHoldJson(column)) throw badInput(`${column.name} is of type ${column.type}, which holds no JSON.`);
  if (isArrayColumn(column) && !steps.every((step) => /^-?\d+$/.test(String(step)))) {
    throw badInput(`${column.name} is an array, so it takes an index, as in ${column.name}[0].`);
  }
  if (steps.length > mostSteps) throw badInput(`A path has at most ${mostSteps} steps.`);
  return path;
}

/** A job file is read before its table's columns are known. In a path 12.50 is a number; a column gets its spelling. */
export function numberIfPath(digits: string): string {
  return `{{ '${digits}' | from_json }}`;
}

export function sourceFor({ column, steps }: Destination, source: Scalar): Scalar {
  const digits = String(source).split("'")[1] ?? '';
  const looksLikePath = steps.length === 0 && /[.[]/.test(column.name);
  return looksLikePath && /^-?\d[\d.e+-]*$/i.test(digits) && source === numberIfPath(digits) ? digits : source;
}

/** As in a condition, but a key with spaces or hyphens needs no quotes. */
function dottedName(name: string): DottedName {
  if (/^[^.[\]"'`*]+(\.[^.[\]"'`*]+)*$/.test(name)) return { names: name.split('.'), steps: [] };
  const token = /[.[]/.test(name) ? new Tokens(name).next() : null;
  if (token?.dotted && token.source === name) return token.dotted;
  if (token) throw badInput('This is no field, nor a path such as settings.ui.theme, tags[0] or settings["a.b"].');
  return { names: [], steps: [] };
}

/** One spelling for each destination, which `destinationOf` reads back. */
export function destinationText({ column, steps }: Destination, columns: readonly Column[]): string {
  if (steps.length === 0) return column.name;
  const name = nameText(column.name);
  const isHidden = columns.some((other) => other.name.toLowerCase().startsWith(`${column.name.toLowerCase()}.`));
  const inBrackets = (step: Step): string =>
    typeof step === 'number' ? `[${step}]` : `["${step.replaceAll('"', '""')}"]`;
  return name + steps.map(isHidden ? inBrackets : stepText).join('');
}
