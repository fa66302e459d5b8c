import { z } from 'zod';
import { actionOf, contentFields } from '../domain/effect/actions.js';
import { HoldpointError } from '../domain/errors.js';
import { type NoWorker, withNoWorker } from '../domain/no-worker.js';
import { refuseIfPruned } from '../domain/pruning.js';
import { digitsOf, type WithValues } from '../domain/report/digits.js';
import { type ItemView, viewOf, viewOfChange, viewOfEffect } from '../domain/report/item-view.js';
import { outlineOf, timeLeftMs } from '../domain/report/outline.js';
import { noticeOf } from '../domain/report/preview-report.js';
import type { ItemFilter, Report } from '../domain/report/report.js';
import { bytesOf, kB, shortPreview, shortReport, shortText } from '../domain/report/shorten.js';
import { taskFields, viewOfTask, viewOfTaskChange } from '../domain/report/task-view.js';
import { changeKinds } from '../domain/run/impact.js';
import { itemStateSchema, type JournalEntry } from '../domain/run/item.js';
import type { Preview } from '../domain/run/preview.js';
import { activeStates, onlyReads, type Run, type RunState, runStateSchema } from '../domain/run/run.js';
import { type Status, statusOf } from '../domain/run/status.js';
import { type Scalar, toScalars } from '../domain/value.js';
import { pageSizeFor } from '../engine/attempt.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RunEvent, RunReader } from '../ledger/run-reader.js';
import { checked } from './input.js';
import { readNoWorker } from './liveness.js';

export interface Progress extends Status {
  timeLeftMs: number | null;
  noWorker: NoWorker | null;
}

/** A run as its users see it. */
export interface RunView extends Progress {
  /** Why it is blocked or failed. */
  cause: string | null;
  /** Whether and how it can be stopped. */
  notice: string | null;
  preview: Preview | null;
  report: Report;
  /** Set if long values or lists are cut, to keep it to its size. */
  shortened?: true;
}

export interface ViewOptions {
  /** Cut nothing, whatever the size. */
  full?: boolean;
}

export interface ItemPage {
  items: ItemView[];
  /** The fields that `before` and `after` may have. */
  fields: string[];
  /** False for effects, which have no `before`. */
  reversible: boolean;
  /** Pass it as `after` for the next page. Null on the last. */
  next: number | null;
}

export interface ListedStatus extends Status {
  createdAt: string;
  noWorker: NoWorker | null;
}

// A misspelt state must not read as "there are none".
const itemQuerySchema = z.object({
  state: itemStateSchema.optional(),
  change: z.enum([...changeKinds, 'conflict']).optional(),
  after: z.int32().nonnegative().default(0),
  skip: z.int32().nonnegative().default(0),
  limit: z.int().positive().default(1000),
});
const runQuerySchema = z.object({
  state: runStateSchema.optional(),
  after: z.string().optional(),
  limit: z.int().positive().default(100),
});

const itemsInReport = 10;
const messagesInReport = 3;
const largestView = 64 * kB;

/** A run at rest needs no worker. */
export function progressOf(run: Run, now: number, noWorker: NoWorker | null = null): Progress {
  if (noWorker && activeStates.includes(run.state)) return { ...statusOf(run), timeLeftMs: null, noWorker };
  return { ...statusOf(run), timeLeftMs: timeLeftMs(run, now), noWorker: null };
}

/** Reads only the ledger, so it works with no engine and no worker. */
export async function viewRun(ledger: Ledger, run: Run, { full }: ViewOptions = {}): Promise<RunView> {
  const reader = ledger.read(run.id);
  const now = ledger.clock();
  const [definition, revision, preview] = [await reader.definition(), await reader.revision(), await reader.preview()];
  const heard = Math.min(run.effects?.heard ?? 0, messagesInReport);
  const messages = (await reader.messages(run.answered - heard)).filter(({ number }) => number <= run.messages);
  // A worker cannot store its heartbeat either while a full disk holds the run up.
  const isHeldUp = run.cause !== null && run.stopAs === null;
  const progress = progressOf(run, now, isHeldUp ? null : await readNoWorker(ledger));
  // Work that stands still has no speed to estimate by.
  const outline = outlineOf({
    run: progress.noWorker ? { ...run, stint: null } : run,
    definition,
    revision,
    preview,
    messages,
    now,
  });
  const lists: Report['lists'] = [];
  for (const list of outline.lists) {
    lists.push({ ...list, first: (await pageOf(reader, run, list.filter, 0, itemsInReport)).items });
  }
  const report = withNoWorker({ ...outline, lists }, progress.noWorker);
  const view = { ...progress, cause: run.cause, notice: noticeOf(run), preview, report };
  return full || bytesOf(view) <= largestView ? view : shortRunView(view);
}

export function shortRunView(view: RunView): RunView {
  const note = `Long values and lists are cut here. \`holdpoint status ${view.id} --full\` shows them whole.`;
  return {
    ...view,
    cause: shortText(view.cause, 8 * kB),
    preview: view.preview && shortPreview(view.preview),
    report: shortReport(view.report, note),
    shortened: true,
  };
}

export async function listRuns(
  ledger: Ledger,
  query: { state?: RunState; after?: string; limit?: number },
): Promise<ListedStatus[]> {
  const { state, after, limit } = checked(runQuerySchema, query);
  const listed = await ledger.list({ states: state && [state], after, limit });
  const noWorker = await readNoWorker(ledger);
  return listed.map(({ run, createdAt }) => ({
    ...statusOf(run),
    createdAt,
    noWorker: activeStates.includes(run.state) ? noWorker : null,
  }));
}

export async function readEvents(ledger: Ledger, runId: string, after?: number): Promise<RunEvent[]> {
  const reader = ledger.read(runId);
  await reader.load();
  return reader.events(after);
}

export async function readItems(
  ledger: Ledger,
  runId: string,
  query: ItemFilter & { after?: number; skip?: number; limit?: number },
): Promise<ItemPage> {
  const { after, limit, ...filter } = checked(itemQuerySchema, query);
  const reader = ledger.read(runId);
  const run = await reader.load();
  const size = Math.min(limit, pageSizeFor(run.largestItemBytes));
  return unlessPruned(reader, 'has no items to list', () => pageOf(reader, run, filter, after, size));
}

/** Looks at the run after the read, since a prune that begins meanwhile would cut the answer short. */
export function unlessPruned<T>(reader: RunReader, consequence: string, read: () => Promise<T>): Promise<T> {
  return read().finally(async () => refuseIfPruned(await reader.load(), consequence));
}

async function pageOf(
  reader: RunReader,
  run: Run,
  { state, change, skip }: ItemFilter & { skip?: number },
  after: number,
  limit: number,
): Promise<ItemPage> {
  const { job, outlet } = await reader.definition();
  const action = actionOf(job);
  const task = outlet?.task;
  const content = task ? taskFields(task) : action && contentFields(action);
  const fields = content
    ? [...content, ...(job.once === undefined ? [] : ['once'])]
    : Object.keys((await reader.revision()).set);
  const page = (views: ItemView[], last: number | undefined): ItemPage => ({
    items: onlyReads(run) ? views.map((view) => ({ ...view, live: false })) : views,
    fields,
    reversible: !content,
    next: views.length === limit ? (last ?? null) : null,
  });
  if (change === undefined) {
    const items = await reader.items.page({ state, after, skip, limit });
    const views = items.map((item) =>
      task ? viewOfTask(item, fields) : (action ? viewOfEffect : viewOf)(item, fields),
    );
    return page(views, items.at(-1)?.position);
  }
  if (!run.proposal)
    throw new HoldpointError('refused', `Run ${run.id} has no open proposal, so it has no changes to list.`);
  const which = change === 'conflict' ? { conflicts: true } : { kind: change };
  const changes = await reader.items.changes(run.proposal.draft, { ...which, after, skip, limit });
  const views = changes.map(({ item, change }) =>
    task ? viewOfTaskChange(item, change, fields) : viewOfChange(item, change, action ? [] : fields),
  );
  return page(views, changes.at(-1)?.item.position);
}

export type JournalLine = Omit<JournalEntry, 'before' | 'after'> & {
  at: string;
  before?: Record<string, Scalar>;
  after?: Record<string, Scalar>;
  digits?: WithValues['digits'];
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

export function journalLineOf({ before, after, ...entry }: JournalEntry & { at: string }): JournalLine {
  return {
    ...entry,
    ...(before && { before: toScalars(before) }),
    ...(after && { after: toScalars(after) }),
    ...digitsOf({ before, after }),
  };
}
