import { randomUUID } from 'node:crypto';
import { isRecord } from '../../domain/json.js';
import { type Side, sides, type WithValues } from '../../domain/report/item-view.js';
import { printable } from './text.js';

/** `JSON.stringify` cannot write 12.50, so the number passes through it as text with a mark that no data has. */
const mark = randomUUID();
const markedNumber = new RegExp(`"${mark}(-?\\d+\\.\\d+)"`, 'g');

/** JSON in which the numbers of items and journal lines keep their digits. */
export function jsonText(value: unknown): string {
  const text = JSON.stringify(value, function (this: WithValues, key, part: unknown) {
    const digits = sides.includes(key as Side) && this.digits?.[key as Side];
    if (!digits || !isRecord(part)) return part;
    // A task's output may have a field `digits` of its own, which must not change its values.
    const spelled = Object.entries(digits).filter(
      ([field, spelling]) => /^-?(0|[1-9]\d*)\.\d+$/.test(spelling) && Number(spelling) === part[field],
    );
    return { ...part, ...Object.fromEntries(spelled.map(([field, spelling]) => [field, mark + spelling])) };
  });
  return text.replace(markedNumber, '$1');
}

/** One side of an item or a journal line as JSON, or null if it has none. */
export function sideText(view: WithValues, side: Side): string | null {
  const values = Object.entries(view[side] ?? {}).map(([field, value]) => {
    const digits = view.digits?.[side] ?? {};
    return `${JSON.stringify(field)}:${Object.hasOwn(digits, field) ? digits[field] : JSON.stringify(value)}`;
  });
  return view[side] ? `{${values.join(',')}}` : null;
}

/** JSON allows some control characters as they are. `printable` gives them JSON's own escapes, so no value changes. */
export function printableJson(value: unknown): string {
  return printable(jsonText(value));
}
