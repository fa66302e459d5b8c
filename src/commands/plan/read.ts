import { type NoWorker, withNoWorker } from '../../domain/no-worker.js';
import type { Conflict, Plan } from '../../domain/plan/plan.js';
import { busyPlanStates, type PlanState, situationOf } from '../../domain/plan/situation.js';
import { type PlanStatus, planStatusOf } from '../../domain/plan/status.js';
import { type StepView, stepViewOf } from '../../domain/plan/step-view.js';
import { marksOf, type PlanReport, planReport } from '../../domain/report/plan-report.js';
import {
  bytesOf,
  firstThatFit,
  kB,
  shortLines,
  shortReport,
  shortSteps,
  shortText,
} from '../../domain/report/shorten.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { PlanSnapshot } from '../../ledger/plan-transaction.js';
import { readNoWorker } from '../liveness.js';
import { type RunView, shortRunView, type ViewOptions, viewRun } from '../read.js';

/** A plan as its users see it. */
export interface PlanView extends PlanStatus, Pick<Plan, 'goal' | 'restatement' | 'source' | 'approvedBy' | 'checks'> {
  /** Why the plan as a whole may not reach its goal. They belong on its heading. */
  marks: string[];
  /** In order, struck ones included. */
  steps: StepView[];
  /** The ids of the steps that cannot be undone. */
  irreversible: string[];
  disagreements: (Omit<Conflict, 'steps'> & { steps: string[] })[];
  /** The run that the plan waits on or for, with its preview or pause report. */
  run: RunView | null;
  report: PlanReport;
  noWorker: NoWorker | null;
  /** Set if long values or lists are cut, to keep it to its size. */
  shortened?: true;
}

export interface ListedPlan extends PlanStatus {
  createdAt: string;
  noWorker: NoWorker | null;
}

const largestView = 200 * kB;

export async function listPlans(
  ledger: Ledger,
  { state, after, limit = 100 }: { state?: PlanState; after?: string; limit?: number },
): Promise<ListedPlan[]> {
  const listed = await ledger.plans.list({ states: state && [state], after, limit });
  const noWorker = await readNoWorker(ledger);
  return listed.map((plan) => ({ ...plan, noWorker: busyPlanStates.includes(plan.state) ? noWorker : null }));
}

/** Reads only the ledger, so it works with no engine and no worker. */
export async function viewPlan(
  ledger: Ledger,
  { plan, children }: PlanSnapshot,
  { full }: ViewOptions = {},
): Promise<PlanView> {
  const situation = situationOf(plan, children);
  const run = situation.run && (await viewRun(ledger, situation.run, { full: true }));
  const noWorker = situation.work === null ? null : await readNoWorker(ledger);
  const steps = plan.steps.map((step) => stepViewOf(plan, children, situation, step));
  const idOf = (number: number): string => steps.find((step) => step.number === number)?.id ?? '';
  const { goal, restatement, source, approvedBy, checks } = plan;
  const view = {
    ...planStatusOf(plan, children, situation),
    goal,
    restatement,
    source,
    approvedBy,
    checks,
    marks: marksOf(plan),
    steps,
    irreversible: steps.filter(({ reach, struck }) => reach === 'irreversible' && !struck).map(({ id }) => id),
    disagreements: plan.conflicts.map((conflict) => ({ ...conflict, steps: conflict.steps.map(idOf) })),
    run,
    report: withNoWorker(planReport({ plan, children, situation, inner: run?.report ?? null }), noWorker),
    noWorker,
  };
  return full || bytesOf(view) <= largestView ? view : shortPlanView(view);
}

function shortPlanView(view: PlanView): PlanView {
  const note = `Long values and lists are cut here. \`holdpoint plan show ${view.id} --full\` shows them whole.`;
  // The open ones must stay, to be settled.
  const disagreements = view.disagreements
    .toSorted((a, b) => Number(a.settled !== null) - Number(b.settled !== null))
    .map((one) => ({ ...one, text: shortText(one.text, kB), steps: shortLines(one.steps, kB) }));
  return {
    ...view,
    goal: shortText(view.goal, 6 * kB),
    restatement: shortText(view.restatement, 6 * kB),
    checks: firstThatFit(view.checks, 6 * kB),
    marks: shortLines(view.marks, 4 * kB),
    disagreements: firstThatFit(disagreements, 8 * kB),
    steps: shortSteps(view.steps, 64 * kB),
    run: view.run && shortRunView(view.run),
    report: shortReport(view.report, note),
    shortened: true,
  };
}
