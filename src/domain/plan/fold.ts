import { authorsOf, isTrustedAgent, shapersOf } from '../rules/second-person.js';
import { terminationNotice } from '../run/message.js';
import { dependentsOf } from './graph.js';
import type { Entry, Revised, StoredEntry } from './log.js';
import { type Ending, type Plan, type Step, stepNamed, stepNumbered } from './plan.js';
import { needsOf, noTool } from './spec.js';

export function fold(plan: Plan, entries: readonly StoredEntry[]): Plan {
  return entries.reduce(after, plan);
}

function after(plan: Plan, entry: StoredEntry): Plan {
  // A workflow's first start tells a person nothing new, and must not make their digest stale.
  if (entry.type === 'opened' && plan.execution === null) return { ...plan, execution: entry.execution };
  return apply({ ...plan, version: plan.version + 1, content: entry.content ?? plan.content }, entry);
}

function apply(plan: Plan, entry: Entry): Plan {
  switch (entry.type) {
    case 'created':
      return withEvent({ ...plan, goal: entry.goal, actor: entry.actor, source: entry.source }, 'goal', '');
    case 'opened': {
      const message = { id: entry.execution, actor: 'Temporal', text: terminationNotice, sentTo: null };
      const messages = plan.end ? plan.messages : [...plan.messages, message];
      return withPlanner({ ...plan, execution: entry.execution, messages }, { heard: messages.length });
    }
    case 'revised':
      return inOrder(revised(plan, entry));
    case 'planner_failed':
      return withPlanner(plan, { problem: entry.cause, calls: plan.planner.calls + 1 });
    case 'moved': {
      const others = plan.steps.filter(({ number }) => number !== entry.step);
      const place = entry.before === null ? others.length : others.findIndex(({ number }) => number === entry.before);
      return { ...plan, approvedBy: null, steps: others.toSpliced(place, 0, stepNumbered(plan, entry.step)) };
    }
    case 'gated':
      return withStep(plan, entry.step, { gate: true });
    case 'approved':
      return { ...answered(plan), approvedBy: entry.actor };
    case 'step_approved':
      return withStep(plan, entry.step, { decidedBy: entry.actor });
    case 'started': {
      const { step, runId, input = null } = entry;
      const runs = runId === null ? plan.runs : [...plan.runs, { runId, step, reach: stepNumbered(plan, step).reach }];
      return withShapers(withStep({ ...plan, runs }, step, { state: 'running', runId, input, note: null }), step);
    }
    case 'asked':
      return withStep(plan, entry.step, { state: 'asking', note: entry.question });
    case 'finished':
    case 'interrupted':
      return concluded(plan, entry);
    case 'failed': {
      const detail = `Step ${stepNumbered(plan, entry.step).spec.id} failed: ${entry.problem}`;
      const failed = withStep(plan, entry.step, { state: 'failed', outcome: null, note: entry.problem });
      return withEvent(failed, 'failure', detail);
    }
    case 'retried':
      return withStep(plan, entry.step, { ...unexecuted, state: 'pending' });
    case 'said':
      return withPlanner({ ...plan, messages: [...plan.messages, entry.message] }, { calls: 0, problem: null });
    case 'resumed':
      if (entry.withoutPlanner) return withPlanner(plan, { ...caughtUp(plan), problem: null });
      return plan.planner.problem === null ? answered(plan) : withPlanner(plan, { problem: null, calls: 0 });
    case 'conflict':
      return withEvent(withConflict(plan, entry.steps, entry.text, null), 'surprise', entry.text);
    case 'settled': {
      const settled = { text: entry.text, actor: entry.actor };
      const conflicts = plan.conflicts.map((one) => (one.number === entry.conflict ? { ...one, settled } : one));
      return { ...plan, conflicts };
    }
    case 'ending':
      return withPlanner({ ...answered(plan), ending: endingOf(plan, entry) }, { ...caughtUp(plan), problem: null });
    case 'undoing': {
      const { runId, accepted } = entry;
      const toUndo = plan.ending?.toUndo.filter((other) => other !== runId) ?? [];
      return { ...plan, ending: plan.ending && { ...plan.ending, toUndo, undoing: { runId, accepted } } };
    }
    case 'ended':
      return plan.ending ? ended({ ...plan, ending: null }, plan.ending) : plan;
    case 'accepted':
      return { ...plan, end: { kind: 'accepted', actor: entry.actor } };
    case 'pruned': {
      const emptied = ({ outcome, ...step }: Step): Step => ({
        ...step,
        input: null,
        outcome: outcome && { ...outcome, output: null },
      });
      return { ...plan, prunedAt: entry.on, steps: plan.steps.map(emptied) };
    }
  }
}

const unexecuted = { decidedBy: null, runId: null, input: null, outcome: null, note: null } as const;

const numbersOf = (steps: readonly Step[]): number[] => steps.map(({ number }) => number);

function withStep(plan: Plan, number: number, change: Partial<Step>): Plan {
  return { ...plan, steps: plan.steps.map((step) => (step.number === number ? { ...step, ...change } : step)) };
}

function withShapers(plan: Plan, number: number, correctedBy: readonly string[] = []): Plan {
  const step = stepNumbered(plan, number);
  const earlier = step.reach === 'none' ? [] : step.shapedBy;
  return withStep(plan, number, { shapedBy: [...new Set([...earlier, ...shapersOf(plan, step), ...correctedBy])] });
}

function withPlanner(plan: Plan, change: Partial<Plan['planner']>): Plan {
  return { ...plan, planner: { ...plan.planner, ...change } };
}

function caughtUp(plan: Plan): Partial<Plan['planner']> {
  return { pendingEvent: null, heard: plan.messages.length, upToDate: true };
}

/** Notes what the plan's model must be told, if it has one. */
function withEvent(plan: Plan, trigger: 'goal' | 'failure' | 'surprise', detail: string): Plan {
  if (plan.source !== 'model' || plan.ending) return plan;
  const all = [plan.planner.pendingEvent?.detail, detail].filter(Boolean).join('\n');
  return withPlanner(plan, { pendingEvent: { trigger, detail: all } });
}

function answered(plan: Plan): Plan {
  const count = plan.messages.length;
  return withPlanner({ ...plan, answered: count }, { heard: count, comment: null, calls: 0 });
}

function withConflict(plan: Plan, steps: number[], text: string, foundBy: Revised['by'] | null): Plan {
  const conflict = { number: plan.conflicts.length + 1, steps, text, foundBy, settled: null };
  return { ...plan, conflicts: [...plan.conflicts, conflict] };
}

/** A conflict lapses with the results that it was about. */
function withoutResults(plan: Plan, numbers: readonly number[]): Plan {
  const lapsed = { text: 'The results that it was about no longer count.', actor: 'Holdpoint' };
  const conflicts = plan.conflicts.map((conflict) =>
    !conflict.settled && conflict.steps.some((step) => numbers.includes(step))
      ? { ...conflict, settled: lapsed }
      : conflict,
  );
  return { ...plan, conflicts };
}

/** Steps that have begun become invalid. One that had only shown its preview needs no new approval of the plan. */
function invalidated(plan: Plan, numbers: readonly number[]): Plan {
  const hit = new Set(numbers);
  let { approvedBy } = plan;
  const steps = plan.steps.map((step): Step => {
    if (!hit.has(step.number) || step.struck || ['empty', 'invalid'].includes(step.state)) return step;
    const hasActed = step.outcome !== null || (step.state === 'running' && step.decidedBy !== null);
    if (hasActed) approvedBy = null;
    return { ...step, ...unexecuted, state: hasActed ? 'invalid' : 'pending' };
  });
  return withoutResults({ ...plan, steps, approvedBy }, numbers);
}

/** A step that only shows its preview or asks its question gives way to one that now has to run before it. */
function inOrder(plan: Plan): Plan {
  const first = plan.steps.findIndex(({ struck, state }) => !struck && (state === 'pending' || state === 'invalid'));
  const early = plan.steps
    .slice(first === -1 ? plan.steps.length : first)
    .filter(({ state, decidedBy }) => state === 'asking' || (state === 'running' && decidedBy === null));
  return invalidated(plan, numbersOf(early));
}

function concluded(plan: Plan, entry: Extract<Entry, { type: 'finished' | 'interrupted' }>): Plan {
  const { output, doubt, revision } = entry;
  const step = stepNumbered(plan, entry.step);
  // A finished step's run was corrected, so what was built on its output is void.
  const isCorrection = step.state === 'done';
  const before = isCorrection
    ? inOrder(withoutResults(invalidated(plan, dependentsOf(plan, [step.spec.id])), [step.number]))
    : plan;
  const decidedBy = entry.type === 'finished' && entry.actor !== undefined ? entry.actor : step.decidedBy;
  const state = entry.type === 'finished' ? 'done' : 'interrupted';
  const next = withStep(before, step.number, { state, decidedBy, outcome: { output, doubt, revision } });
  const unseen = withPlanner(withShapers(next, step.number, entry.correctedBy), { upToDate: plan.source !== 'model' });
  if (doubt === null || step.state === 'interrupted') return unseen;
  return withEvent(unseen, state === 'done' ? 'surprise' : 'failure', `Step ${step.spec.id}: ${doubt}`);
}

function revised(plan: Plan, entry: Revised): Plan {
  const { by, reason, add = [], strike = [], checks = [], conflicts = [] } = entry;
  const isFirst = plan.steps.length === 0;
  const struckIds = [...strike, ...add.flatMap(({ replaces }) => replaces ?? [])];
  const struck = struckIds.flatMap((id) => stepNamed(plan, id) ?? []);
  const numbers = numbersOf(struck);
  const dependents = dependentsOf(plan, struckIds).filter((one) => !numbers.includes(one));
  let next = withoutResults(invalidated(plan, dependents), numbers);
  let steps = next.steps.map((step) => (numbers.includes(step.number) ? { ...step, struck: { reason, by } } : step));

  const authors = authorsOf(plan, entry, struck);
  for (const { replaces, before, reach, ...spec } of add) {
    const old = struck.find((step) => step.spec.id === (replaces ?? spec.id));
    const step: Step = {
      ...unexecuted,
      number: steps.length + 1,
      spec,
      needs: needsOf(spec),
      reach,
      by,
      authors,
      shapedBy: old?.shapedBy ?? [],
      state: spec.tool === noTool ? 'empty' : 'pending',
      struck: null,
      replaces: old?.number ?? null,
      addedFor: isFirst ? null : reason,
      // A person's gate is not got round by replacing the step.
      gate: Boolean(spec.gate || old?.gate),
    };
    const successor = steps.findIndex((other) => !other.struck && other.spec.id === before);
    const afterOld = old ? steps.findIndex((other) => other.number === old.number) + 1 : steps.length;
    steps = steps.toSpliced(successor === -1 ? afterOld : successor, 0, step);
  }

  const changes = add.length + struck.length > 0;
  const onlyReads = [...add, ...struck].every(({ reach }) => reach === 'none');
  const needsNoApproval =
    isTrustedAgent(entry) && onlyReads && !struck.some(({ gate }) => gate) && plan.answered === plan.messages.length;
  const restatement = entry.restatement ?? plan.restatement;
  const altersCheck = plan.checks.some(({ name, equal }) =>
    checks.some((check) => check.name === name && check.equal.join() !== equal.join()),
  );
  const stillApproved = (!changes || needsNoApproval) && restatement === plan.restatement && !altersCheck;
  const kept = plan.checks.filter(({ name }) => !checks.some((check) => check.name === name));
  next = {
    ...next,
    steps,
    restatement,
    checks: [...kept, ...checks],
    proposedBy: add.length === 0 ? plan.proposedBy : entry.consulted ? plan.actor : by.name,
    approvedBy: stillApproved ? next.approvedBy : null,
  };
  for (const finding of conflicts) {
    const about = finding.steps.flatMap((id) => stepNamed(next, id)?.number ?? []);
    // A finding that a person has settled does not come up again for the same results.
    const isKnown = next.conflicts.some(
      (known) => about.every((step) => known.steps.includes(step)) && known.settled?.actor !== 'Holdpoint',
    );
    if (!isKnown) next = withConflict(next, about, finding.text, by);
  }
  const comment = by.role === 'agent' && !changes ? reason : null;
  if (!entry.consulted)
    return withPlanner(next, { comment, ...(by.role === 'user' && changes && { pendingEvent: null, problem: null }) });
  return withPlanner(next, { ...caughtUp(plan), comment, calls: plan.planner.calls + 1 });
}

function endingOf(
  plan: Plan,
  { kind, after, undo, actor, secondPerson = false }: Extract<Entry, { type: 'ending' }>,
): Ending {
  const first = plan.steps.findIndex(({ number }) => number === after) + 1;
  const steps = numbersOf(plan.steps.slice(first));
  // The checkpoint is a moment too: a run that began after it is taken back, wherever its step stands now.
  const checkpoint = plan.runs.findLastIndex(({ step }) => step === after);
  const isLater = ({ step }: Plan['runs'][number], index: number): boolean =>
    steps.includes(step) || (checkpoint !== -1 && index > checkpoint && stepNumbered(plan, step).struck !== null);
  const runs = plan.runs.filter((run, index) => undo && run.reach === 'reversible' && isLater(run, index));
  return { kind, actor, steps, toUndo: runs.map(({ runId }) => runId).reverse(), undoing: null, secondPerson };
}

function ended(plan: Plan, { kind, actor, steps }: Ending): Plan {
  if (kind === 'stop') return { ...plan, end: { kind: 'stopped', actor } };
  const rewound = invalidated(plan, steps);
  const later = rewound.steps.map(
    (step): Step =>
      steps.includes(step.number) && step.state === 'pending' && !step.struck ? { ...step, state: 'invalid' } : step,
  );
  return { ...rewound, steps: later, approvedBy: null };
}
