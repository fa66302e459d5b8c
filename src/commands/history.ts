import { z } from 'zod';
import { HoldpointError } from '../domain/errors.js';
import { digitsOf, pathsOf, type WithValues } from '../domain/report/item-view.js';
import type { ReadyCommand } from '../domain/run/command.js';
import type { JournalEntry } from '../domain/run/item.js';
import { isNoRow, type Scalar, toScalars } from '../domain/value.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RunReader } from '../ledger/run-reader.js';
import { checked } from './context.js';
import { unlessPruned } from './read.js';

/** Who did what to a run. */
export interface History {
  author: string;
  messages: { id: string; at: string; actor: string; text: string }[];
  /** `refusal` is why the engine did not carry one out. */
  decisions: { id: string; at: string; actor: string; command: ReadyCommand; refusal: string | null }[];
}

export async function readHistory(ledger: Ledger, runId: string): Promise<History> {
  const reader = ledger.read(runId);
  return {
    author: (await reader.definition()).author,
    messages: (await reader.messages()).map(({ id, at, actor, text }) => ({ id, at, actor, text })),
    decisions: (await reader.decisions()).map(({ command: { id, actor, ...command }, reply, at }) => ({
      id,
      at,
      actor,
      command,
      refusal: reply.accepted ? null : reply.message,
    })),
  };
}

export interface Stats {
  runs: number;
  /** Runs that got a message, a correction or an undo, or were aborted once approved. */
  interrupted: number;
  startedWrong: number;
  changedMind: number;
  notSaid: number;
  /** Writes that had passed the gate when a message was stored. At most one for each stop. */
  writtenAfterStop: number;
}

export async function readStats(ledger: Ledger): Promise<Stats> {
  const stats: Stats = { runs: 0, interrupted: 0, startedWrong: 0, changedMind: 0, notSaid: 0, writtenAfterStop: 0 };
  for await (const { run } of ledger.all()) {
    stats.runs += 1;
    stats.writtenAfterStop += run.writtenAfterStop;
    if (run.messages === 0 && !(run.aborted && run.approved)) continue;
    stats.interrupted += 1;
    stats[run.why === null ? 'notSaid' : run.why === 'started_wrong' ? 'startedWrong' : 'changedMind'] += 1;
  }
  return stats;
}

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

export type JournalLine = Omit<JournalEntry, 'before' | 'after' | 'related'> & {
  at: string;
  /** Null where there is no row: before an insert, and after a delete. */
  before?: Record<string, Scalar> | null;
  after?: Record<string, Scalar> | null;
  digits?: WithValues['digits'];
  paths?: WithValues['paths'];
  /** The other rows that a delete, or its undo, changed in the same transaction. */
  related?: (WithValues & { table: string; key: Record<string, Scalar> })[];
};

/** All that has happened to one item, oldest first. */
export async function readJournal(ledger: Ledger, runId: string, key: string): Promise<JournalLine[]> {
  const reader = ledger.read(runId);
  return unlessPruned(reader, 'has no journal to show', async () => {
    const [item] = await reader.items.withKeys([key]);
    if (!item) throw new HoldpointError('not_found', `Run ${runId} has no item with the key ${JSON.stringify(key)}.`);
    return (await reader.items.journal(item.position)).map(journalLineOf);
  });
}

function journalLineOf({ before, after, related, ...entry }: JournalEntry & { at: string }): JournalLine {
  const others = related?.map(({ table, key, ...pair }) => ({ table, key: toScalars(key), ...imagesOf(pair) }));
  return { ...entry, ...imagesOf({ before, after }), ...(others && { related: others }) };
}

function imagesOf({ before, after }: Pick<JournalEntry, 'before' | 'after'>): WithValues {
  return {
    ...(before && { before: isNoRow(before) ? null : toScalars(before) }),
    ...(after && { after: isNoRow(after) ? null : toScalars(after) }),
    ...digitsOf({ before, after }),
    ...pathsOf(before, after),
  };
}
