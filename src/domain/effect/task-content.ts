import type { Json } from '../json.js';
import { fieldOf, type Row, type Scalar, toText } from '../value.js';

/** What a task is given for one item, before its own schemas have parsed it. */
export interface TaskCall {
  item: Record<string, Json>;
  input: Record<string, Json>;
}

export function taskContent(task: string, key: string, { item, input }: TaskCall): Row {
  return { task, key, item: JSON.stringify(item), input: JSON.stringify(input) };
}

export function taskCallOf(content: Row): TaskCall {
  const part = (field: string): Record<string, Json> => JSON.parse(toText(fieldOf(content, field)));
  return { item: part('item'), input: part('input') };
}

/** A list or a record shows as its JSON. */
export function shownFields(fields: Record<string, Json>, prefix = ''): Record<string, Scalar> {
  const shown = (value: Json): Scalar => (value !== null && typeof value === 'object' ? JSON.stringify(value) : value);
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [prefix + field, shown(value)]));
}
