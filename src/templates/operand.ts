import Big from 'big.js';
import { Drop, toValue } from 'liquidjs';
import { badInput } from '../domain/errors.js';
import { fromFloat, toText, type Value } from '../domain/value.js';
import { spend, spendOnText, stepsPerElement } from './budget.js';

export const maxDepth = 64;
export const maxDigits = 1000;

export const notOneValue = {
  list: 'this is a list, not one value; use `join`, `first` or `for`',
  fields: 'this is a set of fields, not one value; name one of them',
};

/** A stored value that a JavaScript primitive would lose or misprint, while it passes through a template. */
export class Exact {
  readonly #value: Exclude<Value, null | string | boolean>;

  constructor(value: Exclude<Value, null | string | boolean>) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  get isNumber(): boolean {
    return typeof this.#value === 'number' || 'decimal' in this.#value || 'float' in this.#value;
  }

  toString(): string {
    const value = this.#value;
    const text = toText(value);
    if (typeof value === 'object' && 'rawText' in value) throw badInput('the stored text is not valid UTF-8');
    spendOnText(text.length);
    if (!this.isNumber || !/\de/.test(text)) return text;
    const number = new Big(text);
    if (Math.abs(number.e) >= maxDigits) throw badInput(`a number may have at most ${maxDigits} digits`);
    return number.toFixed();
  }
}

/** A row or any other set of named values. Nothing but these names can be read from it. */
export class Fields {
  readonly #names: ReadonlySet<string>;
  readonly #read: (name: string) => unknown;

  constructor(names: ReadonlySet<string>, read: (name: string) => unknown) {
    this.#names = names;
    this.#read = read;
  }

  get names(): ReadonlySet<string> {
    return this.#names;
  }

  get(name: string): unknown {
    return this.#names.has(name) ? this.#read(name) : undefined;
  }

  toString(): string {
    return textOf(this);
  }
}

/** A step of a path that is worked out from the value before it. */
export class Conversion {
  constructor(readonly convert: (operand: unknown) => unknown) {}

  /** Liquid prints the steps of a path in its errors. */
  toString(): string {
    return '';
  }
}

/** The text of each list and object that was read from JSON. It prints as that, and is stored as that. */
export const jsonTexts: WeakMap<object, string> = new WeakMap();

export function jsonTextOf(operand: unknown): string | undefined {
  return typeof operand === 'object' && operand !== null ? jsonTexts.get(operand) : undefined;
}

/** Text that mixes the author's markup with data. It prints as `escaped`; filters and comparisons see `plain`. */
export class Markup {
  constructor(
    readonly plain: string,
    readonly escaped: string,
  ) {}

  toString(): string {
    return this.plain;
  }
}

/** Counts a value's size against the budget. A list that holds another twice counts it twice, as walking it would. */
export function spendOn<T>(operand: T, depth = 0): T {
  if (typeof operand === 'string') spendOnText(operand.length);
  else if (operand instanceof Markup) spendOnText(operand.escaped.length);
  else if (Array.isArray(operand)) {
    if (depth === maxDepth) throw badInput(`lists may be nested ${maxDepth} deep at most`);
    spend(operand.length * stepsPerElement);
    for (const element of operand) spendOn(element, depth + 1);
  }
  return operand;
}

export function toOperand(value: Value): unknown {
  if (typeof value === 'number') {
    if (Number.isSafeInteger(value)) return value;
    if (Number.isInteger(value)) return toOperand(fromFloat(value));
    return Math.abs(value) < 1e-6 ? new Exact(value) : value;
  }
  return value !== null && typeof value === 'object' ? new Exact(value) : value;
}

export function toStored(operand: unknown): Value {
  const value = toValue(unwrap(operand));
  if (value instanceof Exact) return value.value;
  return value === null || typeof value === 'number' || typeof value === 'boolean' ? value : textOf(value);
}

/** Gives null for Liquid's `nil` and for nothing at all, and plain text for markup. */
export function unwrap(operand: unknown): unknown {
  if (operand instanceof Markup) return operand.plain;
  return operand === undefined || (operand instanceof Drop && toValue(operand) === null) ? null : operand;
}

export function textOf(operand: unknown): string {
  if (typeof operand === 'string') return operand;
  const json = jsonTextOf(operand);
  if (json !== undefined) return json;
  if (Array.isArray(operand)) throw badInput(notOneValue.list);
  if (operand instanceof Fields) throw badInput(notOneValue.fields);
  return String(toValue(operand) ?? '');
}

export function isNumber(operand: unknown): boolean {
  return typeof operand === 'number' || (operand instanceof Exact && operand.isNumber);
}

export function sizeOf(operand: unknown): number {
  if (Array.isArray(operand)) return operand.length;
  if (operand instanceof Fields) return operand.names.size;
  const text = spendOn(textOf(operand));
  let size = 0;
  for (let at = 0; at < text.length; size++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return size;
}

/** Undefined if there is no such property. Every property of null is null, as for a lookup with no match. */
export function propertyOf(operand: unknown, key: unknown): unknown {
  if (operand === null || operand === undefined) return operand;
  if (key instanceof Conversion) return key.convert(operand);
  if (operand instanceof Fields) return operand.get(textOf(key));
  if (key === 'size') return sizeOf(operand);
  if (!Array.isArray(operand)) return undefined;
  if (key === 'first' || key === 'last') return operand.at(key === 'first' ? 0 : -1) ?? null;
  return typeof key === 'number' ? operand.at(key) : undefined;
}

/** The operand as an error shows it. */
export function describe(operand: unknown): string {
  if (operand === null) return 'null';
  if (Array.isArray(operand)) return 'a list';
  if (operand instanceof Fields) return 'a set of fields';
  const text = textOf(operand);
  if (text === '') return 'empty text';
  return typeof operand === 'string' ? JSON.stringify(shorten(text)) : shorten(text);
}

export function shorten(text: string): string {
  return text.length > 80 ? `${text.slice(0, 80)}…` : text;
}
