import type { Item, ItemPage, RecordShape } from '../server/types.js';
import { valueIn } from './values.js';

/** A `row` is the one side that an insert or a delete has. */
export interface Column {
  kind: 'key' | 'state' | 'record' | 'before' | 'after' | 'row' | 'remark';
  field: string;
  title: string;
  /** In characters. */
  width: number;
}

const widest = 36;

export function remarkOf({ reason, detail, receipt, result }: Item): string {
  return [reason, detail, receipt, result && JSON.stringify(result)].filter(Boolean).join(' · ');
}

/** Undefined for a cell that stays blank. */
export function cellOf(item: Item, { kind, field }: Pick<Column, 'kind' | 'field'>): unknown {
  if (kind === 'key') return item.key;
  if (kind === 'state') return item.state;
  if (kind === 'record') return item.record?.[field];
  if (kind === 'remark') return remarkOf(item) || undefined;
  if (kind === 'row') return valueIn(item, item.before ? 'before' : 'after', field);
  // Of JSON, only the places that change: a cell would show the same start of it on both sides.
  const changes = item.paths && Object.hasOwn(item.paths, field) ? item.paths[field] : undefined;
  return changes?.map((change) => `${change.path}: ${change[kind]}`).join(', ') ?? valueIn(item, kind, field);
}

export function columnsOf({ fields, reversible, records, items }: Omit<ItemPage, 'next'>): Column[] {
  const column = (kind: Column['kind'], title: string, field = title): Column => {
    const lengths = items.map((item) => String(cellOf(item, { kind, field }) ?? 'null').length);
    return { kind, field, title, width: Math.min(widest, Math.max(title.length, ...lengths)) };
  };
  const isOneSided =
    records?.action === 'delete' ||
    (records?.action === 'insert' && !items.some(({ before, after }) => before && after));
  const written = fields.flatMap((field): Column[] => {
    if (isOneSided) return records.identifying.includes(field) ? [] : [column('row', field)];
    if (reversible) return (['before', 'after'] as const).map((side) => column(side, `${field} ${side}`, field));
    return items.some(({ after }) => after?.[field] != null) ? [column('after', field)] : [];
  });
  const identifying = (records?.identifying ?? []).map((field) => column('record', field));
  return [
    column('key', 'Key'),
    { ...column('state', 'State'), width: 12 },
    // What is sent, and to whom, must not be pushed off a narrow screen.
    ...(reversible ? [...identifying, ...written] : [...written, ...identifying]),
    ...(items.some(remarkOf) ? [column('remark', 'Remark')] : []),
  ];
}

const stateWords: Record<string, Record<string, string>> = {
  delete: { pending: 'To delete', done: 'Deleted', undone: 'Restored', undo: 'To restore' },
  insert: { pending: 'To insert', done: 'Inserted', undone: 'Removed', undo: 'To remove' },
};

/** Says what becomes of the row, where "done" would not. An insert that finds its row is an update. */
export function stateWord(state: string, { before, after }: Item, action?: RecordShape['action']): string | undefined {
  return action && !(action === 'insert' && before && after) ? stateWords[action]?.[state] : undefined;
}
