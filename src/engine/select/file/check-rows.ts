import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Resources } from '../../../actions/attempt.js';
import { rowSpecOf } from '../../../actions/index.js';
import { withLookups } from '../../../actions/links.js';
import { assignedValue, compileAssignment, UnclearEmpty } from '../../../actions/rows/values.js';
import { runInput, templateShape, withinBudget } from '../../../actions/rules.js';
import { RowErrors } from '../../../connectors/files/row-errors.js';
import { SeenKeys } from '../../../connectors/files/seen-keys.js';
import { type Condition, matches, parseCondition, restrictTo } from '../../../domain/condition/index.js';
import { isBadInput, Unselectable } from '../../../domain/errors.js';
import { type Definition, sourceColumns } from '../../../domain/run/definition.js';
import { type FileSource, rowLabel } from '../../../domain/run/file-source.js';
import { type Frozen, flatten } from '../../../domain/run/frozen.js';
import { fieldOf, keyText, type Row, toScalar } from '../../../domain/value.js';
import { shorten } from '../../../domain/words.js';
import { isOverBudget, mapWithPauses } from '../../../templates/budget.js';
import { checkTotal, identify } from '../identify.js';
import { type ReadRow, readRows } from './rows.js';
import { columnsReadBy, isCopy, templatesIn } from './templates.js';

type RowError = [row: number, cause: string];

const valuesOf = ({ row }: ReadRow): Row => row;

/** Refuses what is unclear in the rows that the condition selects, as far as the job reads them. */
export async function checkRows(
  resources: Resources,
  definition: Definition,
  file: FileSource,
  widening: Condition | null,
): Promise<void> {
  const { job, params, groupBy } = definition;
  const { where } = job.select;
  // A row that a correction brings in may share its key with one that the job selected.
  const conditions = where && widening ? [widening, parseCondition(where, sourceColumns(definition), params)] : null;
  const used = new Set(file.readings.filter((reading) => reading.used).map(({ name }) => name));
  const errors = new RowErrors(file.name, (message) => new Unselectable(message));
  const emptyCells = emptyCellCheck(resources, definition);
  const keys = groupBy && job.select.key === undefined ? null : new SeenKeys();
  let selected = 0;
  try {
    for await (const page of readRows(resources, definition, file)) {
      const rows = await selectedOf(resources, definition, conditions, page);
      selected += rows.length;
      if (!groupBy) checkTotal(selected);
      const rowErrors = rows.flatMap((read): RowError[] => {
        const fault = read.faults.find(({ field }) => used.has(field));
        const cause = fault ? `${fault.field}: ${fault.cause}` : keyFault(definition, file, read, keys);
        return cause ? [[read.number, cause]] : [];
      });
      const valid = rows.filter(({ number }) => !rowErrors.some(([row]) => row === number));
      for (const [row, cause] of [...rowErrors, ...(await emptyCells(valid))].sort(([a], [b]) => a - b)) {
        errors.add(rowLabel(file.layout.format, row), cause);
      }
    }
  } finally {
    keys?.close();
  }
  errors.throwIfAny();
}

/** A row with a faulty cell counts as selected unless its other cells rule it out. */
async function selectedOf(
  resources: Resources,
  definition: Definition,
  conditions: Condition[] | null,
  page: ReadRow[],
): Promise<ReadRow[]> {
  if (!conditions) return page;
  const frozen = await withLookups(resources, definition, page.map(valuesOf));
  const fields = sourceColumns(definition).map(({ name }) => name);
  return page.filter(({ faults, row }, index) => {
    const isValid = (name: string): boolean =>
      !faults.some(
        ({ field }) =>
          field === name ||
          definition.lookups.some((lookup) => name.startsWith(`${lookup.name}.`) && lookup.from.includes(field)),
      );
    return conditions.some((condition) => {
      const known = faults.length === 0 ? condition : restrictTo(condition, fields.filter(isValid));
      return !known || matches(known, flatten(frozen[index] ?? { row }));
    });
  });
}

function keyFault(
  { source }: Definition,
  file: FileSource,
  { row, number }: ReadRow,
  keys: SeenKeys | null,
): string | null {
  const missing = source.key.find((field) => (fieldOf(row, field) ?? '') === '');
  if (missing !== undefined) return `the key ${missing} is empty. Remove the row, or leave it out with select.where`;
  // 7 and 7.0 match the same row.
  const key = JSON.stringify(source.key.map((field) => String(toScalar(fieldOf(row, field)))));
  const first = keys?.firstRow(key, number) ?? number;
  if (first === number) return null;
  const shown = `${source.key.join(', ')} = ${shorten(keyText(row, source.key), 80)}`;
  return `duplicate key: ${rowLabel(file.layout.format, first)} has ${shown} too`;
}

/** Finds the empty cells that would be written while the job does not say what they mean. */
function emptyCellCheck(resources: Resources, definition: Definition): (rows: ReadRow[]) => Promise<RowError[]> {
  const { job, target, groupBy } = definition;
  const keepsRows = target?.onConflict === 'fail' || target?.onConflict === 'skip';
  if (job.select.empty !== undefined || groupBy || keepsRows) return async () => [];
  const shape = templateShape(definition);
  if (!target) {
    const sent = templatesIn(job.request?.json)
      .filter(isCopy)
      .flatMap((template) => columnsReadBy(template, shape));
    const advice = 'Set select.empty to clear (send null) or "" (send empty text)';
    return async (rows) =>
      rows.flatMap(({ number, row }): RowError[] => {
        const cell = sent.find((field) => !Object.hasOwn(row, field));
        return cell === undefined ? [] : [[number, `the cell ${JSON.stringify(cell)} is empty. ${advice}`]];
      });
  }
  const fields = (rowSpecOf(job)?.values ?? []).map(([name, source]) => compileAssignment(definition, name, source));
  const reads = fields.flatMap(({ template }) => template.reads.row);
  const unclearIn = (frozen: Frozen): string | undefined =>
    withinBudget(() => {
      for (const assignment of fields) {
        try {
          assignedValue(definition, { frozen, ...runInput(definition) }, assignment);
        } catch (error) {
          if (error instanceof UnclearEmpty) return error.message;
          // Any other fault fails only this item, and the preview lists it.
          if (!isBadInput(error) || isOverBudget()) throw error;
        }
      }
      return undefined;
    });
  return async (rows) => {
    const withEmptyCells = rows.filter(({ row }) => reads.some((field) => !Object.hasOwn(row, field)));
    const items = await identify(
      resources,
      definition,
      await withLookups(resources, definition, withEmptyCells.map(valuesOf)),
    );
    const causes = await mapWithPauses(
      items,
      ({ frozen }) => (frozen.current ? unclearIn(frozen) : undefined),
      nextTurn,
    );
    return causes.flatMap((cause, index): RowError[] => (cause ? [[withEmptyCells[index]?.number ?? 0, cause]] : []));
  };
}
