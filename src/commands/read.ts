import { z } from 'zod';
import { pageSizeFor } from '../actions/attempt.js';
import { looseName } from '../domain/column.js';
import type { NoWorker } from '../domain/no-worker.js';
import { busyPlanStates, type PlanState } from '../domain/plan/situation.js';
import type { PlanStatus } from '../domain/plan/status.js';
import { refuseIfPruned } from '../domain/pruning.js';
import type { ItemPage, ItemQuery } from '../domain/report/views.js';
import { changeKinds } from '../domain/run/impact.js';
import { itemStateSchema } from '../domain/run/item.js';
import { activeStates, type RunState, runStateSchema } from '../domain/run/run.js';
import { type Status, statusOf } from '../domain/run/status.js';
import { readItemPage, readNoWorker } from '../engine/views.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RunEvent, RunReader } from '../ledger/run-reader.js';
import { pagesOf } from '../ledger/tables.js';
import { checked } from './context.js';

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
  records: z.boolean().optional(),
});
const runQuerySchema = z.object({
  state: runStateSchema.optional(),
  search: z.string().optional(),
  after: z.string().optional(),
  limit: z.int().positive().default(100),
});

export interface ListQuery<State> {
  state?: State;
  /** Words that must all occur in the title, the id or the state, in any case. */
  search?: string;
  /** The id of the last one of the page before. */
  after?: string;
  limit?: number;
}

const listedPerRead = 500;

/** It compares here, since SQLite knows the case of ASCII letters only. */
async function searched<Listed extends { id: string; title: string; state: string }>(
  read: (page: { after?: string; limit: number }) => Promise<Listed[]>,
  { search = '', after, limit = 100 }: ListQuery<unknown>,
): Promise<Listed[]> {
  if (search.trim() === '') return read({ after, limit });
  const words = search.trim().split(/\s+/).map(looseName);
  const found: Listed[] = [];
  for await (const page of pagesOf<Listed>((last) => read({ after: last?.id ?? after, limit: listedPerRead }))) {
    for (const one of page) {
      const texts = [one.title, one.id, one.state].map(looseName);
      if (words.every((word) => texts.some((text) => text.includes(word)))) found.push(one);
      if (found.length === limit) return found;
    }
  }
  return found;
}

export async function listRuns(ledger: Ledger, query: ListQuery<RunState>): Promise<ListedStatus[]> {
  const { state, ...rest } = checked(runQuerySchema, query);
  const noWorker = await readNoWorker(ledger);
  return searched(async (page) => {
    const listed = await ledger.list({ states: state && [state], ...page });
    return listed.map(({ run, createdAt }) => ({
      ...statusOf(run),
      createdAt,
      noWorker: activeStates.includes(run.state) ? noWorker : null,
    }));
  }, rest);
}

export async function readEvents(ledger: Ledger, runId: string, after?: number): Promise<RunEvent[]> {
  const reader = ledger.read(runId);
  await reader.load();
  return reader.events(after);
}

export async function readItems(ledger: Ledger, runId: string, query: ItemQuery): Promise<ItemPage> {
  const { after, limit, ...filter } = checked(itemQuerySchema, query);
  const reader = ledger.read(runId);
  const run = await reader.load();
  const size = Math.min(limit, pageSizeFor(run.largestItemBytes));
  return unlessPruned(reader, 'has no items to list', () => readItemPage(reader, run, filter, after, size));
}

/** Looks at the run after the read, since a prune that begins meanwhile would cut the answer short. */
export function unlessPruned<T>(reader: RunReader, consequence: string, read: () => Promise<T>): Promise<T> {
  return read().finally(async () => refuseIfPruned(await reader.load(), consequence));
}

export interface ListedPlan extends PlanStatus {
  createdAt: string;
  noWorker: NoWorker | null;
}

export async function listPlans(ledger: Ledger, { state, ...rest }: ListQuery<PlanState>): Promise<ListedPlan[]> {
  const listed = await searched((page) => ledger.plans.list({ states: state && [state], ...page }), rest);
  const noWorker = await readNoWorker(ledger);
  return listed.map((plan) => ({ ...plan, noWorker: busyPlanStates.includes(plan.state) ? noWorker : null }));
}
