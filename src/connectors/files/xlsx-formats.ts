import type { Cell } from './cell.js';

/** What a cell's number format makes of its number. A number is the width that zeros fill, as in a postcode. */
export type NumberFormat = 'plain' | 'date' | 'time' | number;

const dayMs = 86_400_000;

/** Only sorts the format. Rendering it, as numfmt does, would round the number to what the cell shows. */
export function numberFormat(id: number, code: string | undefined): NumberFormat {
  if (code === undefined) {
    if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47)) return 'time';
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'date' : 'plain';
  }
  const [positive = ''] = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, '').split(';');
  if (/^00+$/.test(positive)) return positive.length;
  if (/[dy]|mmm/i.test(positive)) return 'date';
  return /[hs]/i.test(positive) ? 'time' : 'plain';
}

export function numberCell(stored: string, format: NumberFormat, from1904: boolean): Cell {
  const number = Number(stored);
  if (!Number.isFinite(number)) return { fault: `${JSON.stringify(stored)} is stored as a number, and is none` };
  if (format === 'date') return dateCell(number, from1904);
  if (format === 'time' && number >= 0) return clock(Math.round(number * 86_400));
  if (Math.abs(number) >= 1e15) {
    if (/^-?\d+[1-9]$/.test(stored)) return { number: stored };
    return { fault: `${stored} has more digits than the 15 that a spreadsheet keeps; store it as text` };
  }
  if (typeof format === 'number' && /^\d+$/.test(stored) && stored.length < format) return stored.padStart(format, '0');
  // A spreadsheet shows 15 digits, and 0.1 + 0.2 as 0.3.
  return { number: String(Number(number.toPrecision(15))) };
}

function dateCell(serial: number, from1904: boolean): Cell {
  // Excel counts a 29 February 1900, which never was.
  const epoch = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial < 60 ? 31 : 30);
  if (serial < 0 || serial > 2_957_003) return { fault: `${serial} is formatted as a date, and is none` };
  return isoCell(new Date(epoch + Math.round((serial * dayMs) / 1000) * 1000).toISOString());
}

export function isoCell(iso: string): Cell {
  return { date: `${iso.slice(0, 10)} ${iso.slice(11, 19)}`.replace(/ (00:00:00)?$/, '') };
}

function clock(seconds: number): string {
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(part).padStart(2, '0')).join(':');
}
