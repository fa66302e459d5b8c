import type { Preview } from '../../domain/run/preview.js';
import { fieldOf, type Row, toText, type Value } from '../../domain/value.js';

const mostValues = 10;
const mostFields = 8;
const longestValue = 60;

/** Counts the values of the fields that have few. A field is given up once it has many, so memory stays flat. */
export class Breakdown {
  private readonly tallies: Map<string, Map<string, number>>;
  private rows = 0;

  constructor(fields: readonly string[]) {
    this.tallies = new Map(fields.map((field) => [field, new Map()]));
  }

  see(row: Row): void {
    this.rows += 1;
    for (const [field, tally] of this.tallies) {
      const label = labelOf(fieldOf(row, field));
      tally.set(label, (tally.get(label) ?? 0) + 1);
      if (tally.size > mostValues || label.length > longestValue) this.tallies.delete(field);
    }
  }

  /** A field with one value, or with another in each row, says nothing about the filter. */
  result(): Preview['breakdown'] {
    return [...this.tallies]
      .filter(([, tally]) => tally.size > 1 && tally.size < Math.max(this.rows, 3))
      .sort(([, a], [, b]) => a.size - b.size)
      .slice(0, mostFields)
      .map(([field, tally]) => ({
        field,
        values: [...tally].map(([value, count]) => ({ value, count })).sort((a, b) => b.count - a.count),
      }));
  }
}

/** Text that reads like one of the two marks is quoted, so that a label stands for one value. */
export function labelOf(value: Value): string {
  if (value === null) return '(null)';
  if (typeof value !== 'string') return toText(value);
  return value === '' ? '(empty)' : value.replace(/^'*\((null|empty)\)'*$/, "'$&'");
}
