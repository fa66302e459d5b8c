import { z } from 'zod';
import type { Ledger } from '../ledger/ledger.js';
import type { RunReader } from '../ledger/run-reader.js';
import { checked } from './input.js';
import { type JournalLine, journalLineOf, unlessPruned } from './read.js';

export interface JournalQuery {
  /** Text to find in a line's key, event, values or notes, in any case. */
  search?: string;
  after?: string;
}

export interface JournalPage {
  lines: (JournalLine & { key: string })[];
  /** Pass it as `after` for the next page. Null on the last. In a search, a page before the last may be empty. */
  next: string | null;
}

const querySchema = z.object({
  search: z.string().default(''),
  after: z
    .string()
    .regex(/^\d{1,9}\.\d{1,9}$/, 'give the `next` of the page before')
    .default('0.0'),
});

const linesPerRead = 200;
const readsPerPage = 25;

/** The journal of a whole run, item by item. */
export async function searchJournal(ledger: Ledger, runId: string, query: JournalQuery): Promise<JournalPage> {
  const { search, after } = checked(querySchema, query);
  const reader = ledger.read(runId);
  return unlessPruned(reader, 'has no journal to show', () => linesAfter(reader, after, search));
}

async function linesAfter(reader: RunReader, after: string, search: string): Promise<JournalPage> {
  const lines: JournalPage['lines'] = [];
  let [position = 0, version = 0] = after.split('.').map(Number);
  for (let reads = 0; reads < readsPerPage && lines.length < linesPerRead; reads += 1) {
    const rows = await reader.items.journalAfter({ position, version }, linesPerRead);
    for (const row of rows) {
      const line = { key: row.key, ...journalLineOf(row.entry) };
      if (mentions(line, search.toLowerCase())) lines.push(line);
      ({ position, version } = row);
    }
    if (rows.length < linesPerRead) return { lines, next: null };
  }
  return { lines, next: `${position}.${version}` };
}

function mentions(line: JournalPage['lines'][number], text: string): boolean {
  const { key, event, note, ref, actor, before, after } = line;
  const words = [key, event, event.replaceAll('_', ' '), note, ref, actor];
  return [...words, ...Object.values(before ?? {}), ...Object.values(after ?? {})].some((value) =>
    String(value ?? '')
      .toLowerCase()
      .includes(text),
  );
}
