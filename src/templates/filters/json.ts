import { spend, spendOnText } from '../budget.js';
import { parseDecimal } from '../decimal.js';
import { Fields, isNumber, jsonTextOf, textOf, unwrap } from '../operand.js';

/** JSON in which a number keeps all its digits. Bytes and numbers that JSON lacks are text. */
export function jsonOf(operand: unknown): string {
  const json = serialise(unwrap(operand));
  spend(1);
  spendOnText(json.length);
  return json;
}

function serialise(value: unknown): string {
  const json = jsonTextOf(value);
  if (json !== undefined) return json;
  if (Array.isArray(value)) return `[${value.map((element) => jsonOf(element)).join(',')}]`;
  if (value instanceof Fields) {
    return `{${[...value.names].map((name) => `${JSON.stringify(name)}:${jsonOf(value.get(name))}`).join(',')}}`;
  }
  if (value === null || typeof value === 'boolean' || (isNumber(value) && parseDecimal(value))) return String(value);
  return JSON.stringify(textOf(value));
}
