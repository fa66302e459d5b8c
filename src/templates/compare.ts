import { Drop, defaultOperators, type Operators, toValueSync } from 'liquidjs';
import { badInput } from '../domain/errors.js';
import { sameValue, toText } from '../domain/value.js';
import { spend, spendOnSearch, spendOnText, stepsPerElement } from './budget.js';
import { parseDecimal } from './decimal.js';
import { describe, Exact, Fields, isNumber, spendOn, textOf, unwrap } from './operand.js';

export function equal(leftOperand: unknown, rightOperand: unknown): boolean {
  const [left, right] = [operandOf(leftOperand), operandOf(rightOperand)];
  if (left instanceof Drop || right instanceof Drop) return equalsKeyword(left, right);
  if (left === right) return true;
  if (isNumber(left) || isNumber(right)) return numericOrder(left, right) === 0;
  if (left instanceof Exact && right instanceof Exact) {
    spendOnText(toText(left.value).length);
    return sameValue(left.value, right.value);
  }
  if (!Array.isArray(left) || !Array.isArray(right)) return false;
  return left.length === right.length && left.every((element, index) => equal(element, right[index]));
}

/** Negative, zero or positive. With a null it is NaN, which makes every comparison false. */
export function order(leftOperand: unknown, rightOperand: unknown): number {
  const [left, right] = [operandOf(leftOperand), operandOf(rightOperand)];
  if (left === null || right === null) return Number.NaN;
  if (!isNumber(left) && !isNumber(right)) {
    const [a, b] = [textOf(left), textOf(right)];
    return Number(a > b) - Number(a < b);
  }
  const result = numericOrder(left, right);
  if (result === null) throw badInput(`cannot compare ${describe(left)} with ${describe(right)}`);
  return result;
}

export const operators: Operators = {
  ...defaultOperators,
  '==': equal,
  '!=': (left: unknown, right: unknown) => !equal(left, right),
  '<': (left: unknown, right: unknown) => order(left, right) < 0,
  '<=': (left: unknown, right: unknown) => order(left, right) <= 0,
  '>': (left: unknown, right: unknown) => order(left, right) > 0,
  '>=': (left: unknown, right: unknown) => order(left, right) >= 0,
  contains: (whole: unknown, part: unknown) => {
    if (Array.isArray(whole)) return whole.some((element) => equal(element, part));
    if (unwrap(whole) === null || unwrap(part) === null) return false;
    const [text, sought] = [textOf(whole), textOf(part)];
    spendOnSearch(text, sought);
    return text.includes(sought);
  },
};

/** `sort`, `where` and `contains` compare one value many times, so each comparison counts against the budget. */
function operandOf(operand: unknown): unknown {
  spend(stepsPerElement);
  return Array.isArray(operand) ? operand : spendOn(unwrap(operand));
}

function numericOrder(left: unknown, right: unknown): number | null {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  const [a, b] = [parseDecimal(left), parseDecimal(right)];
  if (a && b) return a.cmp(b);
  if (!(a || isNumber(left)) || !(b || isNumber(right))) return null;
  // One of them is infinite or NaN.
  return String(left) === String(right) ? 0 : Number(String(left)) - Number(String(right));
}

/** `empty` and `blank`, which Liquid finds true of any object that shows no keys. */
function equalsKeyword(left: unknown, right: unknown): boolean {
  if ([left, right].some((side) => side instanceof Exact || side instanceof Fields)) return false;
  const builtInEqual = defaultOperators['=='] as (left: unknown, right: unknown) => unknown;
  return toValueSync(builtInEqual(left, right)) === true;
}
