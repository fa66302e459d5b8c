import type { Resources } from '../../actions/attempt.js';
import { actionOf } from '../../actions/index.js';
import { conditionParser, templateShape } from '../../actions/rules.js';
import { columnsLike } from '../../domain/column.js';
import { fieldsOf, parseCondition } from '../../domain/condition/index.js';
import { at, badInput } from '../../domain/errors.js';
import type { Correction } from '../../domain/run/correction.js';
import { type Definition, itemColumns } from '../../domain/run/definition.js';
import { equatedFields, needFor, orderedFields } from '../select/file/needs.js';
import { columnsReadBy, workOf } from '../select/file/templates.js';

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
    if (definition.job.statement && part === 'where') {
      throw badInput(
        `${part}: the run of a pasted statement cannot be widened, since the database worked out its rows once. Use \`only\`, or run another statement for the rest.`,
      );
    }
    at(part, () => parseCondition(text, itemColumns(definition), definition.params));
  }
  checkFileCorrection(definition, correction);
  if (!setsValues) return { ...correction, set: undefined };
  const checked = actionOf(definition.job).checkSet?.(resources, definition, set, 'set');
  if (checked) return { ...correction, set: checked };
  throw badInput('set: this run changes no table. For other content, change the job and start it as a new run.');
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
    if (typeof template !== 'string' || !target) continue;
    const fields = columnsReadBy(template, templateShape(definition));
    read.push(...fields);
    if ((column && needFor(column).type) || workOf(template) !== 'prints') asValues.push(...fields);
  }
  for (const { name, doubt, unconverted } of source.file.readings) {
    const asText = unconverted && asValues.includes(name) ? 'this run has read its numbers and dates as text' : null;
    const cause = read.includes(name) ? (doubt ?? asText) : null;
    if (cause) throw badInput(`The column ${name} of ${source.file.name} needs a new run, as ${cause}.`);
  }
}
