import Big from 'big.js';
import { badInput } from '../domain/errors.js';
import { spend, stepsPerElement } from './budget.js';
import { describe, Exact, isNumber, maxDigits } from './operand.js';

const numeral = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,9})?$/i;

/** A constructor of our own, so that its settings are shared with no other user of big.js. */
export const Decimal: Big.BigConstructor = Big();
Decimal.DP = 20;
Decimal.RM = Big.roundHalfUp;

/** A finite number or numeric text as a decimal, else null. A float counts as the digits that it prints as. */
export function parseDecimal(operand: unknown): Big | null {
  if (typeof operand !== 'string' && !isNumber(operand)) return null;
  const text = String(operand).trim();
  if (!numeral.test(text)) return null;
  spend(1 + text.length * stepsPerElement);
  return new Decimal(text.replace('+', ''));
}

export function decimalOf(operand: unknown): Big {
  const decimal = parseDecimal(operand);
  if (decimal) return bounded(decimal);
  const advice = operand === null || operand === '' ? '; use `default` to give it one' : '';
  throw badInput(`needs a number, but got ${describe(operand)}${advice}`);
}

export function fromDecimal(decimal: Big): number | Exact {
  const digits = bounded(decimal).toFixed();
  spend(digits.length * stepsPerElement);
  const number = Number(digits);
  return !digits.includes('.') && Number.isSafeInteger(number) ? number : new Exact({ decimal: digits });
}

function bounded(decimal: Big): Big {
  if (decimal.c.length <= maxDigits && Math.abs(decimal.e) < maxDigits) return decimal;
  throw badInput(`a number may have at most ${maxDigits} digits`);
}
