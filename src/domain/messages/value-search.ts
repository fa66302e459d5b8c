import type { Column } from '../column.js';
import { equalsText } from '../condition/index.js';
import { badInput } from '../errors.js';
import { fieldOf, type Row, toScalar, type Value } from '../value.js';
import { type Mention, wordsPattern } from './mentions.js';

/** Two finds already make a sentence unclear. A few more make a better hint. */
const mostFinds = 4;

/** Looks through a selection for the values that a sentence may mean, in flat memory. */
export class ValueSearch {
  private readonly probes: { pattern: RegExp; columns: readonly Column[]; named: boolean }[];
  /** Each as the condition that selects it. */
  private readonly finds = new Set<string>();

  constructor(
    private readonly mentions: Mention[],
    columns: readonly Column[],
  ) {
    this.probes = mentions.map(({ value, column }) => ({
      pattern: new RegExp(`^\\s*${wordsPattern(value)}\\s*$`, 'iu'),
      columns: column ? [column] : columns,
      named: column !== null,
    }));
  }

  see(row: Row): void {
    for (const { pattern, columns, named } of this.probes) {
      for (const column of columns) {
        const value = fieldOf(row, column.name);
        const text = typeof value === 'string' ? value : named ? shownText(value) : null;
        if (text !== null && this.finds.size < mostFinds && pattern.test(text)) {
          this.finds.add(equalsText(column, value));
        }
      }
    }
  }

  /** The one condition that was found. Throws `bad_input`, with advice that starts with `verb`, for none or several. */
  condition(verb: string): string {
    const finds = [...this.finds];
    if (finds.length === 1 && finds[0]) return finds[0];
    if (finds.length > 1) {
      throw badInput(
        `the selection holds ${finds.join(', and also ')}; say which you mean, as in: ${verb} ${finds[0]}`,
      );
    }
    const likeliest = this.mentions.reduce((a, b) => (b.value.length < a.value.length ? b : a));
    const place = likeliest.column ? ` in ${likeliest.column.name}` : '';
    const advice = `check the spelling, or write a condition: ${verb} FIELD = 'VALUE'`;
    throw badInput(`no selected row holds "${likeliest.value}"${place}; ${advice}`);
  }
}

function shownText(value: Value): string | null {
  if (value === null || (typeof value === 'object' && 'rawText' in value)) return null;
  return String(toScalar(value));
}
