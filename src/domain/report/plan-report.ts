import type { ReadyPlanCommand } from '../plan/command.js';
import { activeSteps, type Conflict, openConflicts, type Plan, type Step } from '../plan/plan.js';
import { type Children, type Situation, unanswered } from '../plan/situation.js';
import { isDraft, type Trace, tracesOf, whyLabelOf } from '../plan/step-view.js';
import { warningsFor } from '../plan/warnings.js';
import type { ReadyCommand } from '../run/command.js';
import { isUninterruptible } from '../run/run.js';
import { counted, number, shorten } from '../words.js';
import { lastRemark } from './message-lines.js';
import { type Choice, present, type Report } from './report.js';

export type PlanChoice = Choice<ReadyPlanCommand | ReadyCommand>;

/** Its lists are those of the run that the plan waits on. */
export type PlanReport = Report<ReadyPlanCommand | ReadyCommand>;

export interface PlanFacts {
  plan: Plan;
  children: Children;
  situation: Situation;
  /** The report of the situation's run. */
  inner: Report | null;
}

/** Why the plan as a whole may not reach its goal. These mark its heading. */
export function marksOf(plan: Plan): string[] {
  const steps = activeSteps(plan);
  const ids = (marked: Step[]): string => shorten(marked.map(({ spec }) => spec.id).join(', '), 200);
  const empty = steps.filter(({ state }) => state === 'empty');
  const assuming = steps.filter(({ spec }) => spec.assumes?.length);
  const doubted = steps.filter(({ outcome }) => outcome?.doubt);
  return present(
    ...openConflicts(plan).map(({ number, text }) => `Unresolved conflict ${number}: ${text}`),
    empty.length > 0 && `Part of the goal is outside the tools, and is not done: ${ids(empty)}`,
    doubted.length > 0 && `Uncertain output: ${ids(doubted)}`,
    assuming.length > 0 && `Rests on assumptions that you did not state: ${ids(assuming)}`,
  );
}

export function traceLine({ runId, reach, done, undone, owed, unknown }: Trace): string {
  const parts =
    reach === 'irreversible'
      ? [
          done > 0 && `${number(done)} sent, which cannot be taken back`,
          unknown > 0 && `${number(unknown)} may have been sent`,
        ]
      : [
          done > 0 && `${counted(done, 'write is', 'writes are')} live`,
          undone > 0 && `${number(undone)} undone`,
          owed > 0 && `${number(owed)} still to undo or redo`,
        ];
  return `${present(...parts).join('; ')} (run ${runId})`;
}

export function settlementLines(conflicts: readonly Omit<Conflict, 'steps'>[]): string[] {
  return conflicts.flatMap(({ number, text, settled }) =>
    settled ? `Conflict ${number}: ${text}. Settled by ${settled.actor}: ${settled.text}` : [],
  );
}

export function planReport(facts: PlanFacts): PlanReport {
  const { plan, children, situation, inner } = facts;
  const { awaiting } = situation;
  const showsTraces = awaiting?.kind === 'plan' || awaiting?.kind === 'acceptance' || plan.end !== null;
  // The run's own report quotes the messages that it got.
  const messages = unanswered(plan, children).filter(({ sentTo }) => !inner || sentTo?.runId !== situation.run?.id);
  return {
    headline: headlineOf(facts),
    facts: present(
      ...messages.map(({ actor, text }) => `${actor} wrote: "${shorten(text, 300)}"`),
      plan.planner.comment && awaiting && `The agent says: ${plan.planner.comment}`,
      ...detailsOf(facts),
      ...(inner ? [inner.headline, ...inner.facts] : []),
      ...(showsTraces ? tracesOf(plan, children).map(traceLine) : []),
      plan.end && `${plan.end.actor} ${plan.end.kind} the plan.`,
      plan.prunedAt === undefined
        ? plan.steps.some((step) => isDraft(plan, step)) && 'The outputs of steps that only read stay as drafts.'
        : `Pruned on ${plan.prunedAt.slice(0, 10)}: the outputs of its steps and the items of its runs are gone.`,
    ),
    lists: inner?.lists ?? [],
    choices: awaiting ? choicesOf(facts) : [],
  };
}

function choicesOf(facts: PlanFacts): PlanChoice[] {
  const { plan, children } = facts;
  const [answers, ends] = [answersOf(facts), plan.ending ? [] : stops(facts)];
  return lastRemark(unanswered(plan, children)) === 'abort' ? [...ends, ...answers] : [...answers, ...ends];
}

function headlineOf({ plan, situation: { state, awaiting, step, run } }: PlanFacts): string {
  const steps = activeSteps(plan);
  const progress = `${number(steps.filter((one) => one.state === 'done').length)} of ${counted(steps.length, 'step')} done`;
  const id = step?.spec.id;
  switch (awaiting?.kind) {
    case 'plan':
      return plan.runs.length + plan.steps.filter(({ outcome }) => outcome).length === 0
        ? `The plan has ${counted(steps.length, 'step')}, and nothing has run. It waits for your approval.`
        : `The plan has changed and needs your approval again: ${progress}.`;
    case 'step':
      return `Step ${id} waits for its own approval: ${progress}.`;
    case 'question':
      return `Step ${id} asks: ${step?.note}`;
    case 'resume':
      return `${state === 'blocked' ? 'Blocked' : 'Paused'}${id ? ` at step ${id}` : ''}: ${progress}.`;
    case 'acceptance':
      return `${progress}. Accept the result, or rewind to a step.`;
    case 'decision':
      if (state === 'blocked') return `The planner has failed: ${plan.planner.problem}`;
      if (!step) return `${progress}, but results disagree. Settle that before you accept.`;
      return `Step ${id} ${step.state === 'failed' && !run ? `failed: ${step.note}` : 'was interrupted.'}`;
  }
  const name = { planning: 'The planner is at work', running: 'Running', accepted: 'Accepted' }[state as string];
  return `${name ?? `${state[0]?.toUpperCase()}${state.slice(1)}`}${id ? `, at step ${id}` : ''}: ${progress}.`;
}

function detailsOf({
  plan,
  children,
  situation: { awaiting, step, run, state },
}: PlanFacts): (string | false | null | undefined)[] {
  if (awaiting?.kind === 'plan') {
    const ahead = activeSteps(plan).filter((one) => one.state !== 'done' && one.reach === 'irreversible');
    return [
      ahead.length > 0
        ? `Cannot be undone: ${ahead.map(({ spec }) => `${spec.id} (${spec.tool})`).join(', ')}.`
        : 'No step ahead is irreversible.',
      'Each step that writes or sends stops first, with its real preview. A message pauses the plan.',
    ];
  }
  if (awaiting?.kind === 'step' && step) {
    return [
      `${whyLabelOf(plan, step)}: ${step.spec.why}`,
      ...(step.spec.assumes ?? []).map((assumption) => `Assumes: ${assumption}`),
      ...warningsFor(plan, children, step).map((warning) => `Warning: ${warning}`),
    ];
  }
  const finishesFirst = !awaiting && state !== 'running' && run !== null && isUninterruptible(run);
  return [
    finishesFirst && `Step ${step?.spec.id} cannot be undone, so it finishes first.`,
    awaiting?.kind === 'decision' && !run && step?.outcome?.doubt,
    awaiting && plan.ending && `The ${plan.ending.kind} that ${plan.ending.actor} asked for goes on after this.`,
    awaiting && plan.ending?.secondPerson && run?.proposal && 'A second person must accept the undo.',
  ];
}

function answersOf({ plan, situation: { awaiting, state, step, run }, inner }: PlanFacts): PlanChoice[] {
  const at = { planId: plan.id, seen: awaiting?.digest ?? '' };
  const resume = (label: string, unchanged = false): PlanChoice => ({
    label,
    command: { ...at, type: 'resume', unchanged },
  });
  if (inner && run) {
    return inner.choices.flatMap(({ label, command }): PlanChoice[] => {
      if (run.state === 'needs_decision' || command.type === 'resolve' || command.type === 'retry')
        return [{ label, command }];
      if (command.type === 'approve') return [{ label, command: { ...at, type: 'approve', again: command.again } }];
      if (command.type === 'accept')
        return [{ label, command: { ...at, type: 'resume', accept: true, keepDone: command.keepDone } }];
      return command.type === 'resume' ? [resume(label, command.unchanged)] : [];
    });
  }
  switch (awaiting?.kind) {
    case 'plan':
      return [{ label: 'Approve the plan', command: { ...at, type: 'approve' } }];
    case 'step':
      return [{ label: `Run step ${awaiting.step}`, command: { ...at, type: 'approve' } }];
    case 'resume':
      return [resume(plan.ending ? `Go on with the ${plan.ending.kind}, and undo` : 'Go on unchanged', true)];
    case 'acceptance':
      return [{ label: 'Accept the result', command: { ...at, type: 'accept' } }];
    case 'decision':
      if (state === 'blocked')
        return present(
          resume('Ask the planner again'),
          plan.steps.length > 0 && resume('Go on without its answer', true),
        );
      return step
        ? present(step.outcome && resume('Go on with what it has done', true), resume(`Run step ${step.spec.id} again`))
        : [];
    default:
      return [];
  }
}

function stops({ plan, children, situation }: PlanFacts): PlanChoice[] {
  const stop = (label: string, undo: boolean): PlanChoice => ({
    label,
    command: { type: 'stop', planId: plan.id, seen: situation.awaiting?.digest, undo },
  });
  const live = tracesOf(plan, children).reduce((sum, { reach, done }) => sum + (reach === 'reversible' ? done : 0), 0);
  if (live === 0) return [stop('Stop the plan', false)];
  return [
    stop(`Stop the plan, and keep its ${counted(live, 'write')}`, false),
    stop(`Stop the plan, and undo its ${counted(live, 'write')}`, true),
  ];
}
