import { resolveClockWords } from '../../../domain/clock-words.js';
import type { Column } from '../../../domain/column.js';
import { HoldpointError, isBadInput } from '../../../domain/errors.js';
import { fitValue } from '../../../domain/fit-value.js';
import type { Definition } from '../../../domain/run/definition.js';
import { type Frozen, originalRow } from '../../../domain/run/frozen.js';
import { fieldOf, storedIn, type Value } from '../../../domain/value.js';
import { showValue } from '../../../domain/words.js';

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
