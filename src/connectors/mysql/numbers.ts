import Big from 'big.js';
import { toText, type Value } from '../../domain/value.js';
import type { Type } from './types.js';

const integerBits: Record<string, number> = { tinyint: 8, smallint: 16, mediumint: 24, int: 32, bigint: 64 };

/** Null if the value is no finite number. */
export function numberOf(value: Value): Big | null {
  if (typeof value === 'boolean') return new Big(Number(value));
  if (value !== null && typeof value === 'object' && 'bytes' in value) return new Big(`${BigInt(`0x0${value.bytes}`)}`);
  const text = toText(value).trim();
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?$/i.test(text) ? new Big(text.replace(/^\+/, '')) : null;
}

/** The least and the greatest value of an integer or decimal type. */
export function rangeOf({ name, size, scale = 0, isUnsigned }: Type): [Big, Big] {
  if (name === 'year') return [new Big(0), new Big(2155)];
  const bits = name === 'bit' ? size : integerBits[name];
  if (bits === undefined) {
    const greatest = new Big(`${'9'.repeat(size ?? 65)}e-${scale}`);
    return [isUnsigned ? new Big(0) : greatest.neg(), greatest];
  }
  const count = new Big(2).pow(bits);
  return isUnsigned || name === 'bit' ? [new Big(0), count.minus(1)] : [count.div(-2), count.div(2).minus(1)];
}

const ranges = new WeakMap<Type, [Big, Big]>();

/** The number's digits, if an integer or decimal column can hold exactly that. */
export function exactSql(number: Big | null, type: Type): string | null {
  const [least, greatest] = ranges.get(type) ?? rangeOf(type);
  ranges.set(type, [least, greatest]);
  const scale = type.scale ?? 0;
  return number?.gte(least) && number.lte(greatest) && number.round(scale).eq(number) ? number.toFixed(scale) : null;
}
