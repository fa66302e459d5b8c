import { type Column, columnsLike, nestedType } from '../column.js';

/** A key, or an index that counts from 0, or from the end if negative. A key in digits also indexes a list. */
export type Step = string | number;

/** A place inside the JSON that a column holds. With no steps it is the whole value. */
export interface Path {
  column: Pick<Column, 'name' | 'type'>;
  steps: Step[];
}

/** A name as it was written: the parts between its dots, up to its first bracket, and all steps after those. */
export interface DottedName {
  names: string[];
  steps: Step[];
}

export function isArrayColumn({ type }: Pick<Column, 'type'>): boolean {
  return type.endsWith('[]');
}

/** Its type says that it holds JSON or an array. */
export function isStructured(column: Pick<Column, 'type'>): boolean {
  return isArrayColumn(column) || column.type === nestedType || /^jsonb?$/i.test(column.type);
}

/** SQLite and MariaDB keep JSON in plain text, and a domain hides its base type. */
export function mayHoldJson({ kind }: Pick<Column, 'kind'>): boolean {
  return kind === 'text' || kind === 'any' || kind === 'other';
}

/** The path into the column with the longest name that fits, so that `buyer.prefs.theme` starts at a lookup's field. */
export function pathInto({ names, steps }: DottedName, columns: readonly Column[]): (Path & { column: Column }) | null {
  for (let length = Math.min(names.length, 16); length > 0; length--) {
    const [column, other] = columnsLike(names.slice(0, length).join('.'), columns);
    if (column) return other ? null : { column, steps: [...names.slice(length), ...steps] };
  }
  return null;
}

export function stepText(step: Step): string {
  if (typeof step === 'number') return `[${step}]`;
  return /^([\p{L}_][\p{L}\p{N}_]*|\d+)$/u.test(step) ? `.${step}` : `["${step.replaceAll('"', '""')}"]`;
}

/** For a person to read, as `settings.tags[0]`. */
export function pathText({ column, steps }: { column: { name: string }; steps: readonly Step[] }): string {
  return column.name + steps.map(stepText).join('');
}
