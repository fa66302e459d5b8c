import type { Json } from '../json.js';
import type { Run } from '../run/run.js';
import { totalOwed } from '../run/standing.js';
import { type Status, statusOf } from '../run/status.js';
import { hasBegun, isCheckpoint, type Plan, type Step, stepNamed, stepNumbered, stepStates } from './plan.js';
import { type Children, childOf, isOpen, type Situation } from './situation.js';
import type { Author, Reach } from './spec.js';

export const shownStates = [
  ...stepStates,
  'awaiting_approval',
  'paused',
  'blocked',
  'stopped',
  'undone',
  'partly_undone',
] as const;
export type ShownState = (typeof shownStates)[number];

/** What one run of a step has left in the world. A rewind or a strike does not make it go away. */
export interface Trace {
  runId: string;
  reach: Reach;
  /** Writes that are live, or effects that have happened. */
  done: number;
  undone: number;
  /** Undos and redos that were accepted and are not carried out. */
  owed: number;
  /** May or may not have happened. */
  unknown: number;
}

export interface StepView {
  id: string;
  /** Tells the versions of one id apart. */
  number: number;
  tool: string;
  state: ShownState;
  struck: boolean;
  /** Why and by whom it was struck. It stands between this step and the one that replaces it. */
  change: { reason: string; by: Author } | null;
  replaces: number | null;
  addedFor: string | null;
  /** Who put it into the plan. */
  by: Author;
  /** Who approved it, or answered it. */
  decidedBy: string | null;
  why: string;
  /** What to call `why`: an agent's account of its reasons may not be the cause. */
  whyLabel: string;
  assumes: string[];
  needs: string[];
  /** The needed steps that have no output yet. */
  waitsFor: string[];
  reach: Reach;
  needsApproval: boolean;
  /** Until then it can be moved, or made to wait for an approval. */
  begun: boolean;
  /** A rewind can go to just after it. */
  checkpoint: boolean;
  /** As the plan has it, and as an edit replaces it. */
  input: Json;
  /** With the outputs of other steps filled in, once it has begun. */
  filledInput: Json | null;
  output: Json | null;
  /** The plan was stopped, so nobody has accepted this output. */
  draft: boolean;
  /** Marks the output as uncertain, and says why. */
  doubt: string | null;
  question: string | null;
  problem: string | null;
  run: Status | null;
  traces: Trace[];
}

export function stepViewOf(plan: Plan, children: Children, situation: Situation, step: Step): StepView {
  const { spec, by, state, struck, reach, outcome } = step;
  const run = childOf(step, children);
  const isWaiting = !struck && (state === 'pending' || state === 'invalid');
  return {
    id: spec.id,
    number: step.number,
    tool: spec.tool,
    state: shownState(plan, situation, step, run),
    struck: struck !== null,
    change: struck,
    replaces: step.replaces,
    addedFor: step.replaces === null ? step.addedFor : null,
    by,
    decidedBy: step.decidedBy,
    why: spec.why,
    whyLabel: whyLabelOf(plan, step),
    assumes: spec.assumes ?? [],
    needs: step.needs,
    waitsFor: isWaiting ? step.needs.filter((id) => stepNamed(plan, id)?.state !== 'done') : [],
    reach,
    needsApproval: step.gate || reach !== 'none',
    begun: hasBegun(step),
    checkpoint: !plan.end && isCheckpoint(plan, step),
    input: spec.input ?? {},
    filledInput: step.input,
    output: outcome?.output ?? null,
    draft: outcome !== null && plan.end?.kind === 'stopped',
    doubt: outcome?.doubt ?? null,
    question: spec.tool === 'ask' && state !== 'failed' ? step.note : null,
    problem: state === 'failed' ? step.note : null,
    run: run && statusOf(run),
    traces: reach === 'none' ? [] : tracesOf(plan, children, step.number),
  };
}

export function whyLabelOf(plan: Plan, step: Step): string {
  return originOf(plan, step).role === 'agent' ? "The agent's stated reason" : 'Reason';
}

/** A person's edit keeps the step's reason, which is still that of whoever gave it. */
function originOf(plan: Plan, step: Step): Author {
  const old = step.replaces === null ? null : stepNumbered(plan, step.replaces);
  return old && old.spec.why === step.spec.why ? originOf(plan, old) : step.by;
}

function shownState(plan: Plan, situation: Situation, step: Step, run: Run | null): ShownState {
  if (situation.step?.number === step.number && situation.awaiting?.kind === 'step') return 'awaiting_approval';
  if (run && isOpen(run)) {
    if (run.state === 'needs_decision' || (run.state === 'blocked' && run.counts.unknown > 0)) return 'interrupted';
    return run.state === 'paused' || run.state === 'blocked' || run.state === 'awaiting_approval'
      ? run.state
      : 'running';
  }
  if (run && step.reach === 'reversible') {
    if (run.owed.undo > 0 && run.counts.undone > 0) return 'partly_undone';
    if (run.live === 0 && run.counts.undone > 0) return 'undone';
  }
  const isCutShort = step.state === 'running' || step.state === 'asking';
  if (!isCutShort || !(plan.end || step.struck)) return step.state;
  return run?.state === 'completed' ? 'done' : 'stopped';
}

export function tracesOf(plan: Plan, children: Children, step?: number): Trace[] {
  return plan.runs.flatMap(({ runId, reach, step: owner }) => {
    const run = reach !== 'none' && (step ?? owner) === owner ? children.get(runId) : undefined;
    if (!run) return [];
    const { undone, unknown, skipped, started } = run.counts;
    const { live: done, owed } = statusOf(run);
    const trace = {
      runId,
      reach,
      done,
      undone,
      owed: totalOwed(owed),
      unknown: run.effects ? unknown + skipped + started : 0,
    };
    return done + undone + trace.unknown > 0 ? [trace] : [];
  });
}
