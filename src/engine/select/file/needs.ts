import type { Resources } from '../../../actions/attempt.js';
import { rowSpecOf } from '../../../actions/index.js';
import { templateShape } from '../../../actions/rules.js';
import { type Column, columnsLike } from '../../../domain/column.js';
import { type Condition, fieldsOf, parseCondition } from '../../../domain/condition/index.js';
import type { Literal } from '../../../domain/condition/tree.js';
import { type Definition, sourceColumns } from '../../../domain/run/definition.js';
import type { Reading } from '../../../domain/run/file-source.js';
import { fieldOf, type Row } from '../../../domain/value.js';
import { actionTemplates, columnsReadBy, isCopy, testedIn, withoutPrints, workOf } from './templates.js';

/** What a job does with one column of its file. */
export interface Need {
  /** The type of a column that its cells are written to or matched with, or that a computation needs. */
  type?: Exclude<Reading['as'], 'text'>;
  /** Its cells are written or computed with, so one of another type is a fault. A key would only match nothing. */
  strict?: boolean;
  /** Its cells go into a text column. */
  asWritten?: boolean;
  /** A template or a condition depends on whether it holds numbers. */
  compared?: boolean;
  ordered?: boolean;
  /** A template tests it for truth, so "no" must become false: as text it would be true. */
  tested?: boolean;
  matched?: boolean;
}

/** By column. A column that is missing here does not matter to the job. */
export async function needsOf(resources: Resources, definition: Definition): Promise<Map<string, Need>> {
  const { job, source, target, lookups, groupBy, params } = definition;
  const needs = new Map<string, Need>();
  const note = (fields: readonly string[], need: Need): void => {
    for (const field of fields) needs.set(field, { ...needs.get(field), ...need });
  };
  const shape = templateShape(definition);
  const namesLike = (name: string): string[] => columnsLike(name, source.columns).map((column) => column.name);

  note([...source.key, ...(groupBy ?? [])], { matched: true });
  for (const { table, key, from } of [...lookups, ...(target ? [target] : [])]) {
    for (const [index, field] of from.entries()) {
      const column = table.columns.find(({ name }) => name === key[index]);
      if (column) note([field], { ...needFor(column), matched: true });
    }
  }
  for (const template of actionTemplates(job)) {
    note(columnsReadBy(template, shape), {});
    if (workOf(template) !== 'prints') note(columnsReadBy(withoutPrints(template), shape), { compared: true });
    const printed = columnsReadBy((template.match(/\{\{.*?\}\}/gs) ?? []).join(''), shape);
    const tested = testedIn(template).flatMap((test) => columnsReadBy(`{{${test}}}`, shape));
    const onlyTested = tested.filter((field) => !printed.includes(field));
    note(onlyTested, { tested: true });
    for (const [, subject = '', filters = ''] of template.matchAll(/\{\{([^|{}]*)(\|\s*\w+)/g)) {
      if (workOf(filters) !== 'numbers') continue;
      note(columnsReadBy(`{{${subject}}}`, shape), { type: 'number', strict: true });
    }
  }
  for (const [name, template] of rowSpecOf(job)?.values ?? []) {
    const [column] = columnsLike(name, target?.table.columns ?? []);
    if (!column || typeof template !== 'string') continue;
    const fields = columnsReadBy(template, shape);
    const need = (await holdsDates(resources, definition, column)) ? { compared: true } : needFor(column);
    if (need.type && isCopy(template.replace(/\|\s*default:[^|}]*/, ''))) note(fields, { ...need, strict: true });
    else note(fields, need.type ? { compared: true } : need);
  }
  for (const field of definition.outlet?.task?.item ?? []) {
    const need = needFor(field);
    note(namesLike(field.name), need.type ? { ...need, strict: true } : need);
  }
  note((job.preview?.sum ?? []).flatMap(namesLike), { type: 'number', strict: true });
  if (job.select.where !== undefined) {
    const condition = parseCondition(job.select.where, sourceColumns(definition), params);
    note(fieldsOf(condition), {});
    note(orderedFields(condition), { compared: true, ordered: true });
    note(equatedFields(condition, job.select.where), { compared: true });
    const matchedByPattern = fieldsWhere(condition, ({ op }) => op === 'like');
    note(matchedByPattern, { asWritten: true });
  }
  return needs;
}

export function needFor({ kind, type }: Column): Need {
  if (kind === 'number' || kind === 'boolean') return { type: kind };
  if (kind === 'date' || (kind === 'any' && /^date$/i.test(type))) return { type: 'day' };
  if (kind.startsWith('timestamp') || (kind === 'any' && /datetime|timestamp/i.test(type))) return { type: 'date' };
  return kind === 'any' ? {} : { asWritten: true };
}

/** SQLite has no type for dates, so only its values tell that a text column is one of dates. */
async function holdsDates({ connections }: Resources, { target }: Definition, column: Column): Promise<boolean> {
  if (!target || column.kind !== 'text') return false;
  const where: Condition = { op: 'null', field: column, negated: true };
  const table = await connections.table(target.table);
  const scan = { where, key: target.rowKey, after: null, limit: 20 };
  const rows = table.list ? await firstOf(table.list(where)) : await table.scan(scan);
  const values = rows.map((row) => fieldOf(row, column.name)).filter((value) => value !== '');
  return values.length > 0 && values.every((value) => typeof value === 'string' && /^\d{4}-\d\d-\d\d/.test(value));
}

async function firstOf(pages: AsyncIterable<Row[]>): Promise<Row[]> {
  for await (const rows of pages) return rows;
  return [];
}

/** The fields that must equal a number or a date, which 12,50 and 31.12.2026 do not as text. */
export function equatedFields(condition: Condition, source: string): string[] {
  const isValue = ({ text = '' }: Literal): boolean =>
    /^\d{4}-\d\d-\d\d/.test(text) || (/^-?\d+(\.\d+)?$/.test(text) && !source.includes(`'${text}'`));
  return fieldsWhere(condition, (test) => test.op === 'in' && test.values.some(isValue));
}

export function orderedFields(condition: Condition): string[] {
  return fieldsWhere(
    condition,
    (test) => test.op === 'order' || (test.op === 'fields' && /[<>]/.test(test.comparator)),
  );
}

/** The fields of the single comparisons that `isWanted` picks. */
function fieldsWhere(condition: Condition, isWanted: (test: Condition) => boolean): string[] {
  if ('parts' in condition) return condition.parts.flatMap((part) => fieldsWhere(part, isWanted));
  return isWanted(condition) ? fieldsOf(condition) : [];
}
