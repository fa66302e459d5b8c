import { z } from 'zod';
import { jsonSchema } from '../json.js';
import { isUninterruptible, type Run } from '../run/run.js';
import { totalOwed } from '../run/standing.js';
import { statusOf, statusSchema } from '../run/status.js';
import { shorten } from '../words.js';
import { answerIn, hasBegun, isCheckpoint, type Plan, type Step, stepNamed, stepNumbered, stepStates } from './plan.js';
import { type Children, childOf, isOpen, type Situation } from './situation.js';
import { type Author, authorSchema, reachSchema } from './spec.js';

const shownStates = [
  ...stepStates,
  'awaiting_approval',
  'paused',
  'blocked',
  'stopped',
  'undone',
  'partly_undone',
] as const;

/** What one run of a step has left in the world. A rewind or a strike does not make it go away. */
const traceSchema = z.object({
  runId: z.string(),
  reach: reachSchema,
  /** Writes that are live, or effects that have happened. */
  done: z.int(),
  undone: z.int(),
  /** Undos and redos that were accepted and are not carried out. */
  owed: z.int(),
  /** May or may not have happened. */
  unknown: z.int(),
});
export type Trace = z.infer<typeof traceSchema>;

export const stepViewSchema = z.object({
  id: z.string(),
  /** Tells the versions of one id apart. */
  number: z.int(),
  tool: z.string(),
  state: z.enum(shownStates),
  struck: z.boolean(),
  /** Why and by whom it was struck. It stands between this step and the one that replaces it. */
  change: z.object({ reason: z.string(), by: authorSchema }).nullable(),
  replaces: z.int().nullable(),
  addedFor: z.string().nullable(),
  /** Who put it into the plan. */
  by: authorSchema,
  /** Who approved it, or answered it. */
  decidedBy: z.string().nullable(),
  why: z.string(),
  /** What to call `why`: an agent's account of its reasons may not be the cause. */
  whyLabel: z.string(),
  assumes: z.array(z.string()),
  needs: z.array(z.string()),
  /** The needed steps that have no output yet. */
  waitsFor: z.array(z.string()),
  reach: reachSchema,
  needsApproval: z.boolean(),
  /** Until then it can be moved, or made to wait for an approval. */
  begun: z.boolean(),
  /** A rewind can go to just after it. */
  checkpoint: z.boolean(),
  /** A message that names this step can correct its run. */
  correctable: z.boolean(),
  /** As the plan has it, and as an edit replaces it. */
  input: jsonSchema,
  /** With the outputs of other steps filled in, once it has begun. */
  filledInput: jsonSchema,
  output: jsonSchema,
  /** The plan was stopped, so nobody has accepted this output. What a step wrote or sent is never a draft. */
  draft: z.boolean(),
  /** Marks the output as uncertain, and says why. */
  doubt: z.string().nullable(),
  question: z.string().nullable(),
  /** Its start. `output` has the whole. */
  answer: z.string().nullable(),
  problem: z.string().nullable(),
  run: statusSchema.nullable(),
  traces: z.array(traceSchema),
});
export type StepView = z.infer<typeof stepViewSchema>;

export function stepViewOf(plan: Plan, children: Children, situation: Situation, step: Step): StepView {
  const { spec, by, state, struck, reach, outcome } = step;
  const run = childOf(step, children);
  const isWaiting = !struck && (state === 'pending' || state === 'invalid');
  const answer = spec.tool === 'ask' ? answerIn(outcome?.output) : null;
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
    correctable: !plan.end && !struck && reach !== 'none' && run !== null && !isUninterruptible(run),
    input: spec.input ?? {},
    filledInput: step.input,
    output: outcome?.output ?? null,
    draft: isDraft(plan, step),
    doubt: outcome?.doubt ?? null,
    question: spec.tool === 'ask' && state !== 'failed' ? step.note : null,
    answer: answer && shorten(answer, 200),
    problem: state === 'failed' ? step.note : null,
    run: run && statusOf(run),
    traces: reach === 'none' ? [] : tracesOf(plan, children, step.number),
  };
}

export function isDraft(plan: Plan, { outcome, reach }: Step): boolean {
  return plan.end?.kind === 'stopped' && outcome !== null && reach === 'none';
}

export function whyLabelOf(plan: Plan, step: Step): string {
  return originOf(plan, step).role === 'agent' ? "The agent's stated reason" : 'Reason';
}

/** A person's edit keeps the step's reason, which is still that of whoever gave it. */
function originOf(plan: Plan, step: Step): Author {
  const old = step.replaces === null ? null : stepNumbered(plan, step.replaces);
  return old && old.spec.why === step.spec.why ? originOf(plan, old) : step.by;
}

function shownState(plan: Plan, situation: Situation, step: Step, run: Run | null): StepView['state'] {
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
