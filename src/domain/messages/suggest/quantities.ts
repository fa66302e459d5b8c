// The numbers and dates in a sentence, in every way that they can be read.

import Big from 'big.js';
import { readTime } from '../../condition/time.js';
import { fold, isDigits, overlap, type Span } from '../spelling.js';
import type { Sentence } from './sentence.js';

export interface Amount extends Span {
  /** Plain digits, with a point before the fraction. */
  digits: string;
}

/** A day, a month or a year: from one ISO day to just before another. */
export interface Period extends Span {
  from: string;
  before: string;
  /** It may well be no date, like "2000" or "may". */
  isVague: boolean;
}

const numeral = /(?:(?<![^\s(=<>])-)?(?<![\d.,])\d+(?:[.,]\d+)*/g;
const numericDate = /(?<![\d.,/-])(\d{4}|\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d?)(?!\d)/g;
const mostAmounts = 100;

/** "1.500" is 1500 and 1.5, and "3,8,15" is a list. The likelier reading comes first. */
export function amountsIn({ text }: Pick<Sentence, 'text'>): Amount[] {
  const withoutDates = text.replace(numericDate, (date) => ' '.repeat(date.length));
  return [...withoutDates.matchAll(numeral)].slice(0, mostAmounts).flatMap(({ 0: written, index: start }) => {
    const readings = [
      /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(written) && written.replaceAll(',', ''),
      /^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$/.test(written) && written.replaceAll('.', '').replace(',', '.'),
      /^-?\d+([.,]\d+)?$/.test(written) && written.replace(',', '.'),
    ].flatMap((digits) => (digits ? { digits: new Big(digits).toFixed(), start, end: start + written.length } : []));
    if (readings.length > 0 && !/^\d{3,},\d{3,}$/.test(written)) return readings;
    const members = [...written.matchAll(/\d+/g)].map(({ 0: digits, index }) => ({
      digits: new Big(digits).toFixed(),
      start: start + index,
      end: start + index + digits.length,
    }));
    return [...readings, ...members];
  });
}

/** `years` are those to try for a month that is named without one. */
export function periodsIn(sentence: Sentence, years: number[]): Period[] {
  const dates = [...numericDates(sentence.text), ...namedMonths(sentence, years)];
  const bareYears = sentence.words
    .filter((word) => isYear(word.text) && !dates.some((date) => overlap(date, word)))
    .flatMap((word) => period(word, Number(word.text), null, null, true));
  return [...dates, ...bareYears].sort((a, b) => a.start - b.start);
}

function numericDates(text: string): Period[] {
  return [...text.matchAll(numericDate)].flatMap(({ 0: whole, 1: a = '', 2: mark, 3: b, 4: c = '', index }) => {
    const span = { start: index, end: index + whole.length };
    if (a.length === 4) return period(span, Number(a), Number(b), Number(c));
    const year = Number(c) + (c.length === 4 ? 0 : 2000);
    const monthFirst = mark === '.' || Number(a) === Number(b) ? [] : period(span, year, Number(a), Number(b));
    return [...period(span, year, Number(b), Number(a)), ...monthFirst];
  });
}

function namedMonths({ words }: Sentence, years: number[]): Period[] {
  return words.flatMap((word, at) => {
    const month = monthNames().get(word.text);
    if (month === undefined) return [];
    const year = words.slice(at + 1, at + 4).find(({ text }) => isYear(text));
    // "3 de julio" and "1st of May" have short words between.
    const before = words.slice(Math.max(0, at - 3), at).findLast(({ text }) => isDigits(text) || text.length > 2);
    const day = [before, words[at + 1]].find((near) => near && /^\d\d?$/.test(near.text));
    const parts = [word, year, day].flatMap((part) => part ?? []);
    const span = { start: Math.min(...parts.map(({ start }) => start)), end: Math.max(...parts.map(({ end }) => end)) };
    return (year ? [Number(year.text)] : years).flatMap((one) =>
      period(span, one, month, day ? Number(day.text) : null, parts.length === 1),
    );
  });
}

function period(span: Span, year: number, month: number | null, day: number | null, isVague = false): Period[] {
  const from = `${year}-${[month ?? 1, day ?? 1].map((part) => String(part).padStart(2, '0')).join('-')}`;
  if (readTime(from, 'date') === null) return [];
  const next =
    month === null ? Date.UTC(year + 1) : day === null ? Date.UTC(year, month) : Date.UTC(year, month - 1, day + 1);
  return [{ start: span.start, end: span.end, from, before: new Date(next).toISOString().slice(0, 10), isVague }];
}

function isYear(word: string): boolean {
  return /^(19|20)\d\d$/.test(word);
}

let months: Map<string, number> | undefined;

function monthNames(): Map<string, number> {
  months ??= new Map(
    ['en', 'de', 'tr', 'es', 'fr', 'it', 'nl', 'pt'].flatMap((locale) => {
      const { format } = new Intl.DateTimeFormat(locale, { month: 'long', timeZone: 'UTC' });
      return Array.from({ length: 12 }, (_, index) => [fold(format(Date.UTC(2000, index))), index + 1] as const);
    }),
  );
  return months;
}
