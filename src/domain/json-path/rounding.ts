import Big from 'big.js';
import { type Row, storedIn, toText, type Value } from '../value.js';
import { shorten } from '../words.js';

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)/gi;
/** A float holds this many digits of any number. */
const floatDigits = 15;

/** MySQL reads JSON text into floats, also a decimal that it has printed itself. Null if these fields lose no digit. */
export function roundingIn(fields: readonly string[] | undefined, sent: Row, stored: Row): string | null {
  for (const field of fields ?? []) {
    const kept = longNumbersIn(storedIn(stored, field));
    const lost = [...longNumbersIn(storedIn(sent, field))].find((number) => !kept.has(number));
    if (lost) return `the database would round the number ${shorten(lost, 80)} in ${field}`;
  }
  return null;
}

function longNumbersIn(json: Value): Set<string> {
  const numbers = [...toText(json).matchAll(stringOrNumber)].flatMap(([, digits]) => (digits ? new Big(digits) : []));
  return new Set(numbers.filter(({ c: digits }) => digits.length > floatDigits).map(String));
}
