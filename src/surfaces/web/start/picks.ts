import type { FileSample, Table } from '../server/types.js';
import type { Assignment, Draft, Match } from './draft.js';

export type Option = [value: string, label: string];

/** A draft's picks among the present columns. What is not picked has its default, and what no longer fits is gone. */
export interface Picks {
  table: Table | undefined;
  sample: FileSample | undefined;
  /** The table that is written. */
  target: Table | undefined;
  /** Those of the selected rows. */
  columns: string[];
  settable: string[];
  set: (Assignment & { choices: Option[]; drafted: Assignment })[];
  /** Each is null where the job needs none. */
  match: Match[] | null;
  key: string[] | null;
}

export const blankAssignment: Assignment = { field: '', from: '', typed: '' };

export function templateFor(column: string, from = 'item'): string {
  const isPlain = /^(?!(items?|current|params|run|steps|true|false|nil|null|empty|blank)$)[a-z_]\w*$/i.test(column);
  return from === 'item' && isPlain ? `{{ ${column} }}` : `{{ ${from}[${JSON.stringify(column)}] }}`;
}

/** "Artikel-Nr." for `artikel_nr`, and "Größe" for `groesse`. It is empty unless just one column fits. */
export function namesake(field: string, columns: string[]): string {
  const plain = (name: string): string =>
    name
      .toUpperCase()
      .normalize('NFKD')
      .replace(/\u0308/g, 'E')
      .replace(/[^\p{L}\p{N}]/gu, '');
  const alike = columns.includes(field) ? [field] : columns.filter((column) => plain(column) === plain(field));
  return (field && alike.length === 1 && alike[0]) || '';
}

export function picksOf(draft: Draft, table?: Table, into?: Table, sample?: FileSample): Picks {
  const fromFile = draft.source === 'file';
  const inserts = draft.action === 'insert';
  const target = inserts && !fromFile ? into : table;
  const fields = table?.columns.map(({ name }) => name) ?? [];
  const columns = fromFile ? (sample?.columns ?? []) : fields;
  const settable = target?.columns.filter(({ generated, writable }) => (inserts ? !generated : writable)) ?? [];

  const set = draft.set.flatMap((assignment) => {
    const column = settable.find(({ name }) => name === assignment.field);
    if (assignment.field && !column) return [];
    const choices: Option[] = [['typed', 'What I type']];
    if (column?.kind === 'text' || column?.kind === 'any') choices.push(['empty', 'Empty text']);
    if (column?.nullable) choices.push(['null', 'Null']);
    choices.push(...columns.map((name): Option => [templateFor(name), `Column “${name}”`]));
    const alike = namesake(assignment.field, columns);
    const usual = fromFile || inserts ? alike && templateFor(alike) : 'typed';
    const from = choices.some(([value]) => value === assignment.from) ? assignment.from : usual;
    return [{ ...assignment, from, choices, drafted: assignment }];
  });

  const primaryKey = table?.primaryKey ?? [];
  const fits = draft.match.length > 0 && draft.match.every(({ field }) => !field || fields.includes(field));
  const pairs = fits
    ? draft.match
    : (primaryKey.length > 0 ? primaryKey : ['']).map((field) => ({ field, column: '' }));
  const match = pairs.map(({ field, column }) => ({
    field,
    column: columns.includes(column) ? column : namesake(field, columns),
  }));
  const matches = fromFile && !inserts && draft.action !== 'send';
  const needsKey = fromFile ? !matches : table?.primaryKey.length === 0;
  const keyAlike = primaryKey.map((field) => namesake(field, columns));
  const usualKey = keyAlike.length > 0 && keyAlike.every(Boolean) ? keyAlike : columns.slice(0, 1);

  return {
    table,
    sample,
    target,
    columns,
    settable: settable.map(({ name }) => name),
    set: set.length > 0 ? set : [{ ...blankAssignment, choices: [], drafted: blankAssignment }],
    match: matches ? match : null,
    key: needsKey ? (draft.key ?? usualKey).filter((name) => columns.includes(name)) : null,
  };
}
