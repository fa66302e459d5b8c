import { situationOf } from '../../domain/plan/situation.js';
import type { PlanProgress } from '../../domain/report/views.js';
import { progressOfPlan, statusOfSnapshot } from '../../engine/views.js';
import type { PlanSnapshot } from '../../ledger/plan-transaction.js';
import type { Context } from '../context.js';
import { reviveIfCutOff, type WaitOptions, watch } from '../wait.js';

export interface PlanWaitOptions extends Omit<WaitOptions, 'onProgress'> {
  onProgress?(progress: PlanProgress): void;
}

export function wakePlan({ engine }: Context, snapshot: PlanSnapshot): Promise<unknown> {
  return engine.wake({ plan: statusOfSnapshot(snapshot) });
}

/** Returns once the plan has ended or needs a person. */
export function waitForPlan(context: Context, planId: string, options: PlanWaitOptions = {}): Promise<PlanSnapshot> {
  return watch<PlanSnapshot>(context, options, async () => {
    const snapshot = await context.ledger.plans.load(planId);
    const { work, state, run } = situationOf(snapshot.plan, snapshot.children);
    if (work === null) return { rest: snapshot };
    return {
      sample: [snapshot.length, state, run?.state, run?.counts],
      stillAt: `Plan ${planId} is still ${state}`,
      waitCommand: `plan wait ${planId}`,
      report: (noWorker) => options.onProgress?.(progressOfPlan(snapshot, Date.now(), noWorker)),
      async revive(timeoutMs) {
        if (run) await reviveIfCutOff(context, run, timeoutMs);
        // A signal may have been lost, or the workflow terminated; the plan then opens as paused.
        const isCutOff = !(await context.engine.isOpen(planId, timeoutMs));
        if (isCutOff || work === 'reconcile') await wakePlan(context, snapshot);
      },
    };
  });
}
