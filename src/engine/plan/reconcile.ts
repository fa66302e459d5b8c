import type { Json } from '../../domain/json.js';
import { conclusionOf } from '../../domain/plan/outcome.js';
import { currentStep, type Ending, type Step } from '../../domain/plan/plan.js';
import { childOf, isOpen, runsToAbort, stepToCollect } from '../../domain/plan/situation.js';
import { hasEnded, type PlanNext } from '../../domain/plan/status.js';
import type { ReadyCommand } from '../../domain/run/command.js';
import { totalOf } from '../../domain/run/item.js';
import { effectRunsAmong } from '../../domain/run/restore.js';
import { activeStates, type Run } from '../../domain/run/run.js';
import { toScalars } from '../../domain/value.js';
import type { Ledger } from '../../ledger/ledger.js';
import { liveItems } from '../../ledger/live-items.js';
import type { PlanTransaction } from '../../ledger/plan-transaction.js';
import { appendAndCheck } from './checks.js';
import { orderRun } from './decide.js';
import { earlierSources } from './outputs.js';

const stepsInOutline = 12;

/** Does all that needs only the ledger, and says what comes next. */
export function reconcilePlan(ledger: Ledger, planId: string): Promise<PlanNext> {
  return ledger.plans.change(planId, async (tx) => {
    while (tx.situation.work === 'reconcile') await reconcileOnce(tx);
    const status = await tx.save();
    const { plan, children } = tx;
    const { work, step } = tx.situation;
    const current = step ?? currentStep(plan);
    const here = current ? plan.steps.indexOf(current) : plan.steps.length;
    const first = Math.max(0, Math.min(here - 3, plan.steps.length - stepsInOutline));
    return {
      status,
      ...((await tx.isFollowed()) && { event: tx.events }),
      work: work === 'execute' || work === 'consult' ? work : hasEnded(status) ? 'end' : 'wait',
      step: step?.spec.id ?? null,
      effectRuns: effectRunsAmong(children.values()),
      active: [...children.values()]
        .filter(({ state }) => activeStates.includes(state))
        .map(({ id, title, events }) => ({ runId: id, title, events })),
      outline: plan.steps
        .slice(first, first + stepsInOutline)
        .map(({ spec, state, struck }) => ({ id: spec.id, tool: spec.tool, state, struck: struck !== null })),
    };
  });
}

async function reconcileOnce(tx: PlanTransaction): Promise<void> {
  const { plan, children } = tx;
  const [unwanted] = runsToAbort(plan, children);
  if (unwanted) return order(tx, { type: 'abort', runId: unwanted.id, seen: null });
  const step = stepToCollect(plan, children);
  const run = step && childOf(step, children);
  if (step && run) {
    const [count, result] = [await countOf(tx, step, run), await resultOf(tx, run)];
    const { correctedBy } = await tx.read(run.id).revision();
    return appendAndCheck(tx, [conclusionOf(step, run, count, result, correctedBy)]);
  }
  if (plan.ending) await continueEnding(tx, plan.ending);
}

async function countOf(tx: PlanTransaction, step: Step, run: Run): Promise<number> {
  const earlier = await earlierSources(tx, tx.plan, step);
  if (earlier.length === 0) return run.live;
  let count = 0;
  const readers = [...earlier, run.id].map((id) => tx.read(id));
  for await (const { items } of liveItems(readers, 200)) count += items.length;
  return count;
}

/** What a run of one item has kept from its answer. */
async function resultOf(tx: PlanTransaction, run: Run): Promise<Json> {
  if (totalOf(run.counts) !== 1 || run.isQuery) return null;
  const [item] = await tx.read(run.id).items.page({ state: 'done', limit: 1 });
  const { result, output } = item?.effect?.receipt ?? {};
  return result ? toScalars(result) : (output?.value ?? null);
}

/** Undoes one run after another, newest first, as the person who asked for the rewind or the stop. */
async function continueEnding(tx: PlanTransaction, { undoing, toUndo, actor }: Ending): Promise<void> {
  const current = undoing && tx.children.get(undoing.runId);
  if (current && isOpen(current)) {
    await order(tx, { type: 'accept', runId: current.id, seen: current.digest ?? '' });
    return tx.append({ type: 'undoing', runId: current.id, accepted: true });
  }
  const hasWritten = ({ approved, live, counts }: Run): boolean =>
    approved && live + counts.conflict + counts.failed + counts.unknown > 0;
  const next = toUndo.flatMap((runId) => tx.children.get(runId) ?? []).find(hasWritten);
  if (!next) return tx.append({ type: 'ended' });
  const correction = { excludeAll: true, undo: true } as const;
  await tx.changeRun(next.id, (run) =>
    run.receive({ id: `plan-${tx.plan.version}`, actor, text: 'undo everything', correction }),
  );
  await tx.append({ type: 'undoing', runId: next.id, accepted: false });
}

function order(tx: PlanTransaction, command: ReadyCommand): Promise<void> {
  const { ending, approvedBy, actor } = tx.plan;
  return orderRun(tx, command, ending?.actor ?? approvedBy ?? actor);
}
