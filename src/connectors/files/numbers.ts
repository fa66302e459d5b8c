import Big from 'big.js';
import { fromInteger, type Value } from '../../domain/value.js';

/** What a text is worth under each decimal mark, in plain digits; null where it is no number under that mark. */
export type NumberReadings = Record<'.' | ',', string | null>;

function pattern(mark: string, group: string): RegExp {
  const whole = `\\d*|[1-9]\\d{0,2}(?:[${group}'’ \\u00a0\\u202f\\u2009]\\d{3})+`;
  return new RegExp(`^([-+−]?)(?=[${mark}]?\\d)(${whole})(?:[${mark}](\\d+))?(e[-+]?\\d{1,3})?$`, 'i');
}

const patterns = { '.': pattern('.', ','), ',': pattern(',', '.') };

export function readNumber(text: string): NumberReadings | null {
  if (/^(0|-?[1-9]\d*)$/.test(text)) return { '.': text, ',': text };
  if (text.length > 60 || !/^[-+−.,\d]/.test(text)) return null;
  const [point, comma] = [digitsOf(text, '.'), digitsOf(text, ',')];
  return point === null && comma === null ? null : { '.': point, ',': comma };
}

const amount = /^([-−]?)([€$£₺])\s?([-−]?[\d.,].*)$|^(.*\d)\s?([€$£₺]|TL)$/;

/** A spreadsheet saves a cell of the format "currency" with its currency symbol. */
export function splitAmount(text: string): { currency: string; numeral: string } | null {
  const [found, minus = '', before, behind = '', front = '', after = ''] =
    (text.length < 60 && amount.exec(text)) || [];
  if (found === undefined) return null;
  return before ? { currency: before, numeral: minus + behind } : { currency: after, numeral: front };
}

function digitsOf(text: string, mark: '.' | ','): string | null {
  const [, sign, whole, fraction, exponent] = patterns[mark].exec(text) ?? [];
  if (whole === undefined) return null;
  const minus = sign === '-' || sign === '−' ? '-' : '';
  const digits = `${minus}${whole.replace(/\D/g, '').replace(/^0+/, '') || '0'}${fraction ? `.${fraction}` : ''}`;
  return exponent ? new Big(digits + exponent).toFixed() : digits;
}

/** A postcode, a phone number or an article's number: it would not survive being read as a number. */
export function isCode(text: string): boolean {
  return /^(0\d|\+\d+$|\d+e\d+$|\+?\d+( \d+)+$)/i.test(text);
}

/** What a spreadsheet saves of a long number in a narrow column. */
export function hasLostDigits(text: string): boolean {
  return /^\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)$/.test(text);
}

/** Keeps every digit, so that 12.50 still prints as 12.50. Null if the exponent has four digits or more. */
export function numberValue(numeral: string): Value {
  if (/e[-+]?\d{4}/i.test(numeral)) return null;
  const digits = /e/i.test(numeral) ? new Big(numeral).toFixed() : numeral;
  if (!digits.includes('.')) return digits.length < 16 ? Number(digits) || 0 : fromInteger(BigInt(digits));
  return String(Number(digits)) === digits ? Number(digits) : { decimal: digits };
}
