import { isRecord, type Json } from '../json.js';
import type { PlanMessage, StepOutcome } from './log.js';
import type { Author, Check, Reach, StepSpec } from './spec.js';

export const stepStates = [
  'pending',
  // Its result no longer counts, after a rewind or a change of what it needed.
  'invalid',
  'running',
  'asking',
  'done',
  'failed',
  // Its run was aborted halfway.
  'interrupted',
  'empty',
] as const;
type StepState = (typeof stepStates)[number];

export interface Step {
  number: number;
  spec: StepSpec;
  needs: string[];
  reach: Reach;
  by: Author;
  /** The people behind its input, whatever role `by` claims. */
  authors: string[];
  /** The people who have shaped its output, which includes the writes of its earlier runs. */
  shapedBy: string[];
  state: StepState;
  struck: { reason: string; by: Author } | null;
  /** The number of the step that it took the place of. */
  replaces: number | null;
  /** Why it was added to a plan that already stood. */
  addedFor: string | null;
  gate: boolean;
  /** Who approved this execution of it, or gave its answer. */
  decidedBy: string | null;
  runId: string | null;
  /** Its input with the outputs of other steps filled in. */
  input: Json | null;
  outcome: StepOutcome | null;
  /** Its question, or why it failed. */
  note: string | null;
}

/** A run that a step has started. It stays listed when the step is struck or invalid, since its effects stay too. */
export interface ChildRun {
  runId: string;
  step: number;
  reach: Reach;
}

export interface Conflict {
  number: number;
  steps: number[];
  text: string;
  foundBy: Author | null;
  settled: { text: string; actor: string } | null;
}

/** A rewind or a stop that is under way. */
export interface Ending {
  kind: 'rewind' | 'stop';
  actor: string;
  /** The steps that it takes back. */
  steps: number[];
  /** The runs still to undo, newest first. */
  toUndo: string[];
  undoing: { runId: string; accepted: boolean } | null;
  /** Each undo waits for another person than `actor`. */
  secondPerson: boolean;
}

export interface Plan {
  id: string;
  goal: string;
  restatement: string | null;
  actor: string;
  source: 'file' | 'model' | 'agent';
  steps: Step[];
  checks: Check[];
  conflicts: Conflict[];
  runs: ChildRun[];
  /** Counts the entries that change what a person would be asked, so it makes an earlier digest stale. */
  version: number;
  /** A hash of those entries. Absent until the log has one that carries it. */
  content?: string;
  /** Who last added a step. The model does so for whoever gave it the goal. */
  proposedBy: string;
  approvedBy: string | null;
  messages: PlanMessage[];
  answered: number;
  planner: {
    /** What it must be told next. */
    pendingEvent: { trigger: 'goal' | 'failure' | 'surprise'; detail: string } | null;
    /** How many messages it has seen. */
    heard: number;
    /** It has seen every result. */
    upToDate: boolean;
    /** Since a person last spoke. */
    calls: number;
    problem: string | null;
    /** Its last word, where that changed nothing. */
    comment: string | null;
  };
  ending: Ending | null;
  end: { kind: 'accepted' | 'stopped'; actor: string } | null;
  /** The chain of Temporal executions that drives the plan. */
  execution: string | null;
  /** When its steps' filled inputs and outputs were removed. */
  prunedAt?: string;
}

export function blankPlan(id: string): Plan {
  return {
    id,
    goal: '',
    restatement: null,
    actor: '',
    source: 'file',
    steps: [],
    checks: [],
    conflicts: [],
    runs: [],
    version: 0,
    proposedBy: '',
    approvedBy: null,
    messages: [],
    answered: 0,
    planner: { pendingEvent: null, heard: 0, upToDate: true, calls: 0, problem: null, comment: null },
    ending: null,
    end: null,
    execution: null,
  };
}

/** The steps that are not struck. */
export function activeSteps(plan: Plan): Step[] {
  return plan.steps.filter((step) => !step.struck);
}

export function hasBegun({ state }: Step): boolean {
  return !['pending', 'invalid', 'empty'].includes(state);
}

export function stepNamed(plan: Plan, id: string): Step | undefined {
  return plan.steps.find((step) => !step.struck && step.spec.id === id);
}

export function stepNumbered(plan: Plan, number: number): Step {
  const step = plan.steps.find((candidate) => candidate.number === number);
  if (!step) throw new Error(`Plan ${plan.id} has no step ${number}.`);
  return step;
}

/** Steps run in the order in which they stand, one at a time. */
export function currentStep(plan: Plan): Step | undefined {
  const open = activeSteps(plan).filter(({ state }) => state !== 'done' && state !== 'empty');
  return open.find(({ state }) => state === 'running' || state === 'asking') ?? open[0];
}

/** A rewind can go to just after any of the steps that are done with nothing unfinished before them. */
export function isCheckpoint(plan: Plan, step: Step): boolean {
  if (step.struck || step.state !== 'done') return false;
  const unfinished = ({ struck, state }: Step): boolean => !struck && state !== 'done' && state !== 'empty';
  return plan.steps.find((other) => other === step || unfinished(other)) === step;
}

/** From the output of an `ask` step. */
export function answerIn(output: Json | undefined): string | null {
  return isRecord(output) && typeof output.answer === 'string' ? output.answer : null;
}

export function openConflicts(plan: Plan): Conflict[] {
  return plan.conflicts.filter(({ settled }) => !settled);
}

/** The id of the run that the step's next execution gets. */
export function nextRunId(plan: Plan, { spec }: Step): string {
  const prefix = `${plan.id}.${spec.id}.`;
  return `${prefix}${plan.runs.filter(({ runId }) => runId.startsWith(prefix)).length + 1}`;
}

/** The step's runs before its present one, with those of the versions that it replaces. Oldest first. */
export function earlierRunsOf(plan: Plan, step: Step): ChildRun[] {
  const versions = new Set<number>();
  for (let version: number | null = step.number; version !== null; version = stepNumbered(plan, version).replaces) {
    versions.add(version);
  }
  return plan.runs.filter((run) => versions.has(run.step) && run.runId !== step.runId);
}
