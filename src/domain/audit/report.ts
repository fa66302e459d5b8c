import type { WithValues } from '../report/item-view.js';
import type { Scalar } from '../value.js';
import { counted } from '../words.js';

export interface RowChange {
  at: string;
  run: string;
  title: string;
  /** The plan whose step the run is. */
  plan: string | null;
  /** The key of the run's item, for `journal`. */
  item: string;
  /** A `redo` is a run's second or later write of the row, after a correction. */
  kind: 'write' | 'undo' | 'redo';
  /** What happened to the row. The undo of a delete is an `insert`. */
  action: 'update' | 'insert' | 'delete';
  /** Who started the run, or asked for the correction or undo. */
  by: string;
  approvedBy: string | null;
  /** The fields that were written. Null where there is no row, and then the other has all its fields. */
  before: Record<string, Scalar> | null;
  after: Record<string, Scalar> | null;
  digits?: WithValues['digits'];
  /** It may or may not have happened. `note` says why. */
  inDoubt: boolean;
  note: string | null;
}

/** What Holdpoint has done to one row. */
export interface Audit {
  table: string;
  key: string;
  /** Oldest first. */
  changes: RowChange[];
  /** The pruned runs that wrote to the table. Nobody can tell any more whether they changed this row. */
  pruned: string[];
  /** Why changes may be missing. */
  warnings: string[];
}

/** The arguments of `audit` for an item's row. */
export interface RowName {
  table: string;
  key: string;
}

export function deedOf({ kind, action }: RowChange): string {
  return kind === 'write' ? action : action === 'update' ? kind : `${kind} (${action})`;
}

export function headlineOf({ table, key, changes }: Audit): string {
  const doubts = changes.filter(({ inDoubt }) => inDoubt).length;
  const certain = changes.length === doubts ? 'No recorded change' : counted(changes.length - doubts, 'change');
  return `${certain} of ${table} ${key}${doubts > 0 ? `, and ${counted(doubts, 'write')} in doubt` : ''}.`;
}
