import type { NoWorker } from '../../domain/no-worker.js';
import { busyPlanStates, type PlanState } from '../../domain/plan/situation.js';
import type { PlanStatus } from '../../domain/plan/status.js';
import { readNoWorker } from '../../engine/views.js';
import type { Ledger } from '../../ledger/ledger.js';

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
