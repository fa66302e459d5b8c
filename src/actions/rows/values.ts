import { resolveClockWords } from '../../domain/clock-words.js';
import type { Column } from '../../domain/column.js';
import { at, badInput, HoldpointError, isBadInput } from '../../domain/errors.js';
import { fitValue } from '../../domain/fit-value.js';
import { type Destination, destinationOf, destinationText, sourceFor } from '../../domain/json-path/destination.js';
import { editValue } from '../../domain/json-path/edit.js';
import { isList, isObject } from '../../domain/json-path/members.js';
import { isStructured, mayHoldJson, pathText } from '../../domain/json-path/path.js';
import {
  documentOf,
  isJson,
  jsonOfValue,
  orUnreadable,
  readPath,
  Unreadable,
  valueOfJson,
} from '../../domain/json-path/read.js';
import type { Definition, Target } from '../../domain/run/definition.js';
import { tableLabel, targetOf } from '../../domain/run/definition.js';
import { rowLabel } from '../../domain/run/file-source.js';
import { type Frozen, originalRow } from '../../domain/run/frozen.js';
import type { Rendering } from '../../domain/run/item.js';
import type { Revision } from '../../domain/run/revision.js';
import { isFromDatabase } from '../../domain/sql/computed.js';
import type { Scalar } from '../../domain/value.js';
import { absent, fieldOf, storedIn, type Value } from '../../domain/value.js';
import { showValue } from '../../domain/words.js';
import { compileTemplate, type Template, type TemplateInput } from '../../templates/index.js';
import type { Resources } from '../attempt.js';
import type { Rules, RunName } from '../rules.js';
import { rendering, runInput, templateShape } from '../rules.js';

const pathType = 'JSON path';

export function checkSet(
  { connections }: Resources,
  definition: Definition,
  set: Record<string, Scalar>,
  place: string,
): Record<string, Scalar> {
  const target = targetOf(definition);
  const checked = new Map<string, Scalar>();
  for (const [name, source] of Object.entries(set)) {
    at(`${place}.${name}`, () => {
      const assignment = compileAssignment(definition, name, source);
      const { name: field, generated } = assignment.column;
      const spelled = destinationText(assignment, target.table.columns);
      if (checked.has(spelled)) throw badInput(`${spelled} is set twice.`);
      if (generated) throw badInput(`The database computes ${field}, so it cannot be set.`);
      if (target.key.includes(field) || target.rowKey.includes(field)) {
        throw badInput(`${field} is part of the key, by which a row is found again for its undo, so it cannot be set.`);
      }
      connections.checkWritable(target.table, [field]);
      checked.set(spelled, source);
    });
  }
  return Object.fromEntries(checked);
}

export interface Assignment extends Destination {
  template: Template;
}

export function compileAssignment(definition: Definition, name: string, source: Scalar): Assignment {
  const { column, steps } = destinationIn(definition, name);
  const intoJson = steps.length > 0 || isStructured(column);
  const template = compileTemplate(sourceFor({ column, steps }, source), templateShape(definition), { intoJson });
  // The job's own text may spell out a list or an object. Text that comes from the data stays text.
  const json = steps.length > 0 && typeof source === 'string' && !/\{[{%]/.test(source) ? source.trim() : '';
  const isNested = (isObject(json) || isList(json)) && isJson(json);
  return { column, steps, template: isNested ? { ...template, render: () => ({ json }) } : template };
}

function destinationIn(definition: Definition, name: string): Destination {
  const { table } = targetOf(definition);
  return destinationOf(name, table.columns, tableLabel(table));
}

/** The columns that these keys of `set` write to. */
export function columnsSetBy(definition: Definition, names: readonly string[]): string[] {
  return [...new Set(names.map((name) => destinationIn(definition, name).column.name))];
}

/** `watched` are the target's fields that the templates and lookups read. */
export function compileValues(definition: Definition, revision: Revision, run: RunName): Rules & { watched: string[] } {
  const target = targetOf(definition);
  const fields = Object.entries(revision.set).map(([name, source]) => ({
    name,
    ...compileAssignment(definition, name, source),
  }));
  const columns = [...new Set(fields.map(({ column }) => column))].map((column) => ({
    column,
    assignments: fields.filter((field) => field.column === column),
  }));
  const ofRun = runInput(definition, run);
  const readsOfRow = [
    ...fields.flatMap(({ template }) => template.reads.row),
    ...definition.lookups.flatMap((lookup) => lookup.from),
  ];
  const readsOfTarget = [
    ...fields.flatMap(({ template }) => template.reads.current),
    ...(target.isSource ? readsOfRow : []),
    ...(definition.source.query?.reads ?? []),
    // A REST record is fetched by its own key, so it must still be the one that matched.
    ...(target.table.rest ? target.key : []),
  ];

  return {
    render(frozen, only) {
      if (frozen.current === null && target.change !== 'insert') return mismatch(definition, target, frozen);
      const input = { frozen, ...ofRun };
      return rendering(() => {
        const values = columns
          .filter(({ assignments }) => !only || assignments.some(({ name }) => only.includes(name)))
          .map(({ column, assignments }) => [column.name, columnValue(definition, input, column, assignments)]);
        return Object.fromEntries(values);
      });
    },
    watched: [...new Set(readsOfTarget)],
  };
}

/** A value for the whole column comes first, and its paths are set in that. */
function columnValue(definition: Definition, input: TemplateInput, column: Column, assignments: Assignment[]): Value {
  const valueFor = (one: Assignment): Value => at(pathText(one), () => assignedValue(definition, input, one));
  const whole = assignments.find(({ steps }) => steps.length === 0);
  const value = whole ? valueFor(whole) : storedIn(originalRow(input.frozen), column.name);
  const edits = assignments.flatMap((one) =>
    one === whole ? [] : { steps: one.steps, json: jsonOfValue(valueFor(one)) },
  );
  return edits.length > 0 ? editValue(value, edits, column, targetOf(definition).table.rest) : value;
}

export function assignedValue(definition: Definition, input: TemplateInput, assignment: Assignment): Value {
  const { column, steps, template } = assignment;
  const source = { render: () => template.render(input), reads: template.reads.row };
  if (steps.length === 0) return newValue(definition, input.frozen, column, source);
  // For the rules on empty cells, a path is a column that takes any value.
  const place: Column = { name: 'path', kind: 'any', type: pathType, nullable: true, generated: false };
  const held = storedIn(originalRow(input.frozen), column.name);
  const old = orUnreadable(() => readPath(held, assignment));
  const current = { path: old instanceof Unreadable ? held : valueOfJson(old) };
  const value = newValue(definition, { ...input.frozen, current }, place, source);
  // A missing path reads as null, and copying that adds no key.
  return value === null && old === undefined && template.readsJson ? absent : value;
}

export function mismatch({ source }: Definition, { table }: Target, { matches, fileRow }: Frozen): Rendering {
  const place = source.file && fileRow ? ` ${rowLabel(source.file.layout.format, fileRow)} of ${source.file.name}` : '';
  if (matches) return { problem: `${matches} rows of ${tableLabel(table)} match${place}, so none is changed` };
  return { problem: `no row of ${tableLabel(table)} matches${place}`, noMatch: true };
}

/** Nothing says whether an empty cell clears a value or leaves it. */
export class UnclearEmpty extends HoldpointError {
  constructor(cell: string, old: Value) {
    const advice = 'Set select.empty to keep (leave the value) or clear (write null)';
    super('bad_input', `the cell ${JSON.stringify(cell)} is empty, and would replace ${showValue(old)}. ${advice}`);
  }
}

/** Fits what a template gave to its column. If it gave nothing because a file's cell is empty, the job decides. */
export function newValue(
  definition: Definition,
  frozen: Frozen,
  column: Column,
  { render, reads }: { render(): Value; reads: readonly string[] },
): Value {
  const { source, job, startedAt } = definition;
  const { empty } = job.select;
  const cell = source.file ? reads.find((field) => !Object.hasOwn(frozen.row, field)) : undefined;
  const value = cell !== undefined && empty === 'keep' ? orNothing(render) : render();
  if (job.statement && isFromDatabase(frozen, column.name, value)) return value;
  if (value !== null && typeof value === 'object' && 'json' in value && column.type !== pathType) {
    return nestedValue(definition, frozen, column, value.json);
  }
  const isBlank = value === null || (typeof value === 'string' && value.trim() === '');
  if (cell === undefined || !isBlank) return fitValue(resolveClockWords(value, column, startedAt), column);
  if (empty !== undefined && empty !== 'keep') return fitValue(null, column);
  // A new row gets the column's default.
  if (frozen.current === null) return absent;
  const old = fieldOf(originalRow(frozen), column.name);
  if (empty === 'keep' || old === null || old === '') return storedIn(originalRow(frozen), column.name);
  throw new UnclearEmpty(cell, old);
}

/** A list or an object for a whole column. What the column holds of it already keeps its spelling. */
function nestedValue(definition: Definition, frozen: Frozen, column: Column, json: string): Value {
  if (json === '') throw badInput('`absent` removes a key, so it needs a path; to clear a column, write null');
  if (!mayHoldJson(column)) throw badInput(`the column ${column.name} holds no list or object`);
  const old = storedIn(originalRow(frozen), column.name);
  const isReadable = !(orUnreadable(() => documentOf(old, column)) instanceof Unreadable);
  return editValue(isReadable ? old : null, [{ steps: [], json }], column, targetOf(definition).table.rest);
}

/** Arithmetic on an empty cell has no result. */
function orNothing(render: () => Value): Value {
  try {
    return render();
  } catch (error) {
    if (isBadInput(error) && error.message.includes('but got null')) return null;
    throw error;
  }
}
