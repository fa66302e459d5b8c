import { z } from 'zod';
import { pageSizeFor } from '../actions/attempt.js';
import type { NoWorker } from '../domain/no-worker.js';
import { busyPlanStates, type PlanState } from '../domain/plan/situation.js';
import type { PlanStatus } from '../domain/plan/status.js';
import { refuseIfPruned } from '../domain/pruning.js';
import type { ItemFilter } from '../domain/report/report.js';
import type { ItemPage } from '../domain/report/views.js';
import { changeKinds } from '../domain/run/impact.js';
import { itemStateSchema } from '../domain/run/item.js';
import { activeStates, type RunState, runStateSchema } from '../domain/run/run.js';
import { type Status, statusOf } from '../domain/run/status.js';
import { readItemPage, readNoWorker } from '../engine/views.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RunEvent, RunReader } from '../ledger/run-reader.js';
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
});
const runQuerySchema = z.object({
  state: runStateSchema.optional(),
  after: z.string().optional(),
  limit: z.int().positive().default(100),
});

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

export async function listPlans(
  ledger: Ledger,
  { state, after, limit = 100 }: { state?: PlanState; after?: string; limit?: number },
): Promise<ListedPlan[]> {
  const listed = await ledger.plans.list({ states: state && [state], after, limit });
  const noWorker = await readNoWorker(ledger);
  return listed.map((plan) => ({ ...plan, noWorker: busyPlanStates.includes(plan.state) ? noWorker : null }));
}
