import { columnsLike } from '../../domain/column.js';
import { fieldsOf, parseCondition } from '../../domain/condition/index.js';
import { at, badInput, HoldpointError } from '../../domain/errors.js';
import type { Correction } from '../../domain/run/correction.js';
import { type Definition, itemColumns, type TaskTarget, tableLabel } from '../../domain/run/definition.js';
import type { Scalar } from '../../domain/value.js';
import { compileTemplate } from '../../templates/index.js';
import type { Resources } from '../attempt.js';
import { columnNamed } from '../select/field-names.js';
import { equatedFields, needFor, orderedFields } from '../select/file/needs.js';
import { columnsReadBy, workOf } from '../select/file/templates.js';
import { conditionParser, templateShape } from '../select/rules.js';

/** Throws `bad_input` unless the correction fits the run. Returns it with its fields spelled as the table has them. */
export function checkCorrection(resources: Resources, definition: Definition, correction: Correction): Correction {
  const { set, undo: _, ...filter } = correction;
  const setsValues = set !== undefined && Object.keys(set).length > 0;
  if (!setsValues && Object.values(filter).every((part) => part === undefined)) {
    throw badInput('A correction needs something to exclude, include, select or set.');
  }
  for (const part of ['where', 'include', 'only', 'exclude'] as const) {
    const text = correction[part];
    if (text === undefined) continue;
    if (definition.groupBy && (part === 'where' || part === 'include')) {
      throw badInput(
        `${part}: a grouped run cannot be widened, since its groups would change. Abort it and start another.`,
      );
    }
    at(part, () => parseCondition(text, itemColumns(definition), definition.params));
  }
  checkFileCorrection(definition, correction);
  return { ...correction, set: setsValues ? checkSet(resources, definition, set, 'set') : undefined };
}

export function checkSet(
  { connections }: Resources,
  definition: Definition,
  set: Record<string, Scalar>,
  place: string,
): Record<string, Scalar> {
  const { target, outlet } = definition;
  if (outlet?.task) return checkInput(definition, outlet.task, set, place);
  if (!target)
    throw new HoldpointError(
      'bad_input',
      `${place}: this run changes no table. For other content, change the job and start it as a new run.`,
    );
  const checked = new Map<string, Scalar>();
  for (const [name, source] of Object.entries(set)) {
    at(`${place}.${name}`, () => {
      const { name: field, generated } = columnNamed(name, target.table.columns, tableLabel(target.table));
      if (checked.has(field)) throw badInput(`${field} is set twice.`);
      if (generated) throw badInput(`The database computes ${field}, so it cannot be set.`);
      if (target.key.includes(field) || target.rowKey.includes(field)) {
        throw badInput(`${field} is part of the key, by which a row is found again for its undo, so it cannot be set.`);
      }
      connections.checkWritable(target.table, [field]);
      compileTemplate(source, templateShape(definition));
      checked.set(field, source);
    });
  }
  return Object.fromEntries(checked);
}

/** What a correction sets in a task's run is its input. */
function checkInput(
  definition: Definition,
  task: TaskTarget,
  set: Record<string, Scalar>,
  place: string,
): Record<string, Scalar> {
  const checked = Object.entries(set).map(([name, source]) =>
    at(`${place}.${name}`, () => {
      compileTemplate(source, templateShape(definition));
      return [columnNamed(name.replace(/^input\./, ''), task.input, "The task's input").name, source];
    }),
  );
  return Object.fromEntries(checked);
}

/** A file was checked only as far as its job read it. A correction may not go on to read what was left unclear. */
export function checkFileCorrection(definition: Definition, { where, include, only, exclude, set }: Correction): void {
  const { source, target } = definition;
  if (!source.file) return;
  const texts = [where, include, only, exclude].filter((text) => text !== undefined);
  const conditions = texts.map(conditionParser(definition));
  const read = conditions.flatMap(fieldsOf);
  const asValues = conditions.flatMap((condition) => [
    ...orderedFields(condition),
    ...equatedFields(condition, texts.join()),
  ]);
  for (const [name, template] of Object.entries(set ?? {})) {
    const [column] = columnsLike(name, target?.table.columns ?? []);
    if (typeof template !== 'string' || !column) continue;
    const fields = columnsReadBy(template, templateShape(definition));
    read.push(...fields);
    if (needFor(column).type || workOf(template) !== 'prints') asValues.push(...fields);
  }
  for (const { name, doubt, unconverted } of source.file.readings) {
    const asText = unconverted && asValues.includes(name) ? 'this run has read its numbers and dates as text' : null;
    const cause = read.includes(name) ? (doubt ?? asText) : null;
    if (cause) throw badInput(`The column ${name} of ${source.file.name} needs a new run, as ${cause}.`);
  }
}
