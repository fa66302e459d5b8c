import { z } from 'zod';
import { contentText } from '../../domain/effect/actions.js';
import type { Receipt } from '../../domain/effect/effect.js';
import { type ExactJson, exactJsonText, JsonNumber, jsonAt, textAt } from '../../domain/effect/exact-json.js';
import { fromInteger, type Row, type Value } from '../../domain/value.js';

const keepSchema = z.record(z.string(), z.string());
const maxKeptLength = 64 * 1024;

/** The effect has happened by now, so a value that is missing is a remark and never an error. */
export function receiptOf(record: ExactJson | undefined, content: Row): Receipt {
  const ref = textAt(record, 'id');
  const keep = contentText(content, 'keep');
  if (keep === undefined) return { ref };
  const remarks: string[] = [];
  const kept = Object.entries(keepSchema.parse(JSON.parse(keep))).map(([name, path]): [string, Value] => {
    const found = jsonAt(record, path);
    if (found !== undefined && exactJsonText(found).length <= maxKeptLength) return [name, storedValue(found)];
    const cause = found === undefined ? `the answer has no ${path}` : `${path} is larger than 64 kB`;
    remarks.push(`${name} was not kept: ${record === undefined ? 'the answer could not be read as JSON' : cause}.`);
    return [name, null];
  });
  return { ref, result: Object.fromEntries(kept), ...(remarks.length > 0 && { remark: remarks.join(' ') }) };
}

function storedValue(json: ExactJson): Value {
  if (json === null || typeof json !== 'object') return json;
  if (!(json instanceof JsonNumber)) return exactJsonText(json);
  const { digits } = json;
  if (/^-?\d+$/.test(digits)) return fromInteger(BigInt(digits));
  if (/e/i.test(digits)) return digits;
  return String(Number(digits)) === digits ? Number(digits) : { decimal: digits };
}
