import { resolveClockWords } from '../../domain/clock-words.js';
import type { Column } from '../../domain/column.js';
import { columnNamed } from '../../domain/column.js';
import { at, badInput, HoldpointError, isBadInput } from '../../domain/errors.js';
import { fitValue } from '../../domain/fit-value.js';
import type { Definition, Target } from '../../domain/run/definition.js';
import { tableLabel, targetOf } from '../../domain/run/definition.js';
import { rowLabel } from '../../domain/run/file-source.js';
import { type Frozen, originalRow } from '../../domain/run/frozen.js';
import type { Rendering } from '../../domain/run/item.js';
import type { Revision } from '../../domain/run/revision.js';
import type { Scalar } from '../../domain/value.js';
import { absent, fieldOf, storedIn, type Value } from '../../domain/value.js';
import { showValue } from '../../domain/words.js';
import { compileTemplate } from '../../templates/index.js';
import type { Resources } from '../attempt.js';
import type { Rules, RunName } from '../rules.js';
import { rendering, runInput, templateShape } from '../rules.js';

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

/** `watched` are the target's fields that the templates and lookups read. */
export function compileValues(definition: Definition, revision: Revision, run: RunName): Rules & { watched: string[] } {
  const target = targetOf(definition);
  const shape = templateShape(definition);
  const fields = Object.entries(revision.set).map(([name, source]) => ({
    column: columnNamed(name, target.table.columns, tableLabel(target.table)),
    template: compileTemplate(source, shape),
  }));
  const ofRun = runInput(definition, run);
  const readsOfRow = [
    ...fields.flatMap(({ template }) => template.reads.row),
    ...definition.lookups.flatMap((lookup) => lookup.from),
  ];
  const readsOfTarget = [
    ...fields.flatMap(({ template }) => template.reads.current),
    ...(target.isSource ? readsOfRow : []),
    // A REST record is fetched by its own key, so it must still be the one that matched.
    ...(target.table.rest ? target.key : []),
  ];

  return {
    render(frozen, only) {
      if (frozen.current === null && target.change !== 'insert') return mismatch(definition, target, frozen);
      const input = { frozen, ...ofRun };
      return rendering(() => {
        const values = fields
          .filter(({ column }) => only?.includes(column.name) ?? true)
          .map(({ column, template }) => [
            column.name,
            at(column.name, () =>
              newValue(definition, frozen, column, { render: () => template.render(input), reads: template.reads.row }),
            ),
          ]);
        return Object.fromEntries(values);
      });
    },
    watched: [...new Set(readsOfTarget)],
  };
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
  { source, job, startedAt }: Definition,
  frozen: Frozen,
  column: Column,
  { render, reads }: { render(): Value; reads: readonly string[] },
): Value {
  const { empty } = job.select;
  const cell = source.file ? reads.find((field) => !Object.hasOwn(frozen.row, field)) : undefined;
  const value = cell !== undefined && empty === 'keep' ? orNothing(render) : render();
  const isBlank = value === null || (typeof value === 'string' && value.trim() === '');
  if (cell === undefined || !isBlank) return fitValue(resolveClockWords(value, column, startedAt), column);
  if (empty !== undefined && empty !== 'keep') return fitValue(null, column);
  // A new row gets the column's default.
  if (frozen.current === null) return absent;
  const old = fieldOf(originalRow(frozen), column.name);
  if (empty === 'keep' || old === null || old === '') return storedIn(originalRow(frozen), column.name);
  throw new UnclearEmpty(cell, old);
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
