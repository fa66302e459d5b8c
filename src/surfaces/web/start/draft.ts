import { shorten } from '../../../domain/words.js';
import type { Table, Upload } from '../server/types.js';

export interface Assignment {
  field: string;
  /** Null clears the field. */
  value: string | null;
}

/** What the form holds. */
export interface Draft {
  title: string;
  where: string;
  everyRow: boolean;
  upload: Upload | null;
  /** For a file: the column of the table that finds the row, and the file's column that must equal it. */
  matchField: string;
  matchColumn: string;
  /** The mail connection, or empty for an update. */
  via: string;
  set: Assignment[];
  mail: { to: string; subject: string; text: string };
  perSecond: string;
  trial: string;
}

export const blankDraft: Draft = {
  title: '',
  where: '',
  everyRow: false,
  upload: null,
  matchField: '',
  matchColumn: '',
  via: '',
  set: [],
  mail: { to: '', subject: '', text: '' },
  perSecond: '',
  trial: '',
};

export function templateFor(field: string, from = 'item'): string {
  return from === 'item' && /^[a-z_]\w*$/i.test(field) ? `{{ ${field} }}` : `{{ ${from}[${JSON.stringify(field)}] }}`;
}

/**
 * The job that the form describes, or null while it selects nothing. Until it also has an action, a stand-in that
 * changes nothing lets a dry run count the rows.
 */
export function jobOf(
  draft: Draft,
  table: Table | undefined,
  fromFile: boolean,
): { job: object; isWhole: boolean } | null {
  const where = draft.everyRow ? undefined : draft.where.trim() || undefined;
  if (!table || (fromFile ? !draft.upload : !where && !draft.everyRow)) return null;
  const field = draft.matchField || table.primaryKey[0] || '';
  const column = draft.matchColumn || field;
  const select = fromFile
    ? { upload: draft.upload?.id, key: column, where }
    : { from: table.name, ...(where ? { where } : { all: true }) };
  const deed = draft.via ? 'Mail from' : `Change ${draft.set.map((one) => one.field).join(', ')} in`;
  const title = draft.title.trim() || shorten(`${deed} ${table.name}`, 200);
  const given = (text: string): number | undefined => (text === '' ? undefined : Number(text));
  const pace = { perSecond: given(draft.perSecond), trial: draft.via ? undefined : given(draft.trial) };
  if (draft.via && Object.values(draft.mail).every(Boolean)) {
    return { job: { title, select, pace, send: { via: draft.via, ...draft.mail } }, isWhole: true };
  }
  const isWhole = !draft.via && draft.set.length > 0;
  const spare = table.columns.findLast(({ writable }) => writable)?.name;
  const standIn = spare === undefined ? [] : [{ field: spare, value: templateFor(spare, 'current') }];
  const assignments = isWhole ? draft.set : standIn;
  if (assignments.length === 0) return null;
  const set = Object.fromEntries(assignments.map(({ field, value }) => [field, value]));
  const target = fromFile && { target: table.name, match: { [field]: column } };
  return { job: { title, select, pace, update: { ...target, set } }, isWhole };
}
