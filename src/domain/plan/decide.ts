import { type ErrorCode, HoldpointError } from '../errors.js';
import { objectionToApprover, objectionToPlanApprover } from '../rules/second-person.js';
import type { ReadyCommand } from '../run/command.js';
import type { Run } from '../run/run.js';
import type { PlanCommand, PlanCommandOf } from './command.js';
import { fold } from './fold.js';
import { flawOf } from './graph.js';
import type { Entry, Revised } from './log.js';
import { activeSteps, hasBegun, isCheckpoint, openConflicts, type Plan, type Step, stepNamed } from './plan.js';
import { objectionToReplan } from './replan.js';
import { type Children, childOf, type Situation, situationOf } from './situation.js';

/** What a command comes to. The entries and the commands for the plan's runs commit together, or none does. */
export interface Ruling {
  entries: Entry[];
  orders: ReadyCommand[];
}

/** Throws the refusal. `revised` is the command's change of steps with its tools checked, if it has one. */
export function decidePlan(
  plan: Plan,
  children: Children,
  command: PlanCommand,
  revised: Revised | null,
  secondPerson = false,
): Ruling {
  return new Decider(plan, children, command.actor, secondPerson).rule(command, revised);
}

const only = (...entries: Entry[]): Ruling => ({ entries, orders: [] });

class Decider {
  private readonly situation: Situation;

  constructor(
    private readonly plan: Plan,
    private readonly children: Children,
    private readonly actor: string,
    /** Each change needs two people. */
    private readonly secondPerson: boolean,
  ) {
    this.situation = situationOf(plan, children);
  }

  rule(command: PlanCommand, revised: Revised | null): Ruling {
    const { plan, situation, actor, secondPerson } = this;
    if (plan.end) throw this.refusal('it has ended');
    if (typeof command.seen === 'string' && command.seen !== situation.awaiting?.digest) {
      throw this.refusal('that digest is not the one it is waiting on; look at the plan again', 'stale');
    }
    if (plan.ending && command.type !== 'resume' && command.type !== 'approve') {
      throw this.refusal(`its ${plan.ending.kind} is not through yet`);
    }
    switch (command.type) {
      case 'approve':
        return this.approve(command);
      case 'resume':
        return this.resume(command);
      case 'accept':
        return this.accept();
      case 'move':
        return this.move(command);
      case 'gate':
        return only({ type: 'gated', step: this.unbegun(command.step).number, actor });
      case 'drop':
      case 'edit':
      case 'revise': {
        const objection = revised ? objectionToReplan(plan, this.children, revised) : 'the change is missing';
        if (objection || !revised) throw this.refusal(objection ?? '');
        return only(secondPerson ? { ...revised, secondPerson: true } : revised);
      }
      case 'answer': {
        const step = this.step(command.step);
        if (step.state !== 'asking') throw this.refusal(`step ${command.step} is ${step.state}, and asks nothing`);
        const outcome = { output: { answer: command.text }, doubt: null, revision: null };
        return only({ type: 'finished', step: step.number, ...outcome, actor });
      }
      case 'settle':
        if (!openConflicts(plan).some(({ number }) => number === command.conflict)) {
          throw this.refusal(`it has no open conflict ${command.conflict}`);
        }
        return only({ type: 'settled', conflict: command.conflict, text: command.text, actor });
      case 'rewind':
        return this.rewind(command);
      case 'stop':
        return only({ type: 'ending', kind: 'stop', after: null, undo: command.undo, secondPerson, actor });
    }
  }

  private approve({ again, ...command }: PlanCommandOf<'approve'>): Ruling {
    const { awaiting, step, run } = this.situation;
    const { actor } = this;
    if (again && !(awaiting?.kind === 'step' && run))
      throw this.refusal("`again` goes with the approval of a step's preview");
    if (awaiting?.kind === 'plan') {
      const objection = this.secondPerson && objectionToPlanApprover(this.plan, actor);
      if (objection) throw this.refusal(objection);
      return { entries: [{ type: 'approved', actor }], orders: this.pausedRuns().map(resumeUnchanged) };
    }
    if (awaiting?.kind === 'resume') return this.resume({ ...command, type: 'resume', accept: Boolean(run?.proposal) });
    if (awaiting?.kind !== 'step' || !step) throw this.refusal(this.whatItAwaits());
    const objection = this.secondPerson && run && objectionToApprover(this.plan, step, actor);
    if (objection) throw this.refusal(objection);
    const orders: ReadyCommand[] = run ? [{ type: 'approve', runId: run.id, seen: run.digest ?? '', again }] : [];
    return { entries: [{ type: 'step_approved', step: step.number, actor }], orders };
  }

  private resume({ accept, keepDone, unchanged = false }: PlanCommandOf<'resume'>): Ruling {
    const { awaiting, step, run, state } = this.situation;
    const { actor } = this;
    if (awaiting?.kind === 'resume') {
      const target = run && { runId: run.id, seen: run.digest ?? '' };
      if (accept && !run?.proposal) throw this.refusal('there is no proposal to accept');
      const orders: ReadyCommand[] = target
        ? [accept ? { ...target, type: 'accept', keepDone } : { ...target, type: 'resume', unchanged }]
        : [];
      // A blocked run has not shown the messages yet, so resuming it does not answer them.
      return { entries: state === 'blocked' ? [] : [{ type: 'resumed', actor, withoutPlanner: false }], orders };
    }
    if (state === 'blocked') return only({ type: 'resumed', actor, withoutPlanner: unchanged });
    if (awaiting?.kind !== 'decision' || !step || run) throw this.refusal(this.whatItAwaits());
    if (unchanged && step.outcome) return only({ type: 'finished', step: step.number, ...step.outcome, actor });
    return only({ type: 'retried', step: step.number, actor });
  }

  private accept(): Ruling {
    if (this.situation.awaiting?.kind !== 'acceptance') throw this.refusal(this.whatItAwaits());
    return only({ type: 'accepted', actor: this.actor });
  }

  private move(command: PlanCommandOf<'move'>): Ruling {
    if (command.step === command.before) throw this.refusal('a step cannot go before itself');
    const step = this.unbegun(command.step);
    const before = command.before === null ? null : this.step(command.before).number;
    const entry: Entry = { type: 'moved', step: step.number, before, actor: this.actor };
    const next = fold(this.plan, [entry]);
    const flaw = flawOf(next);
    if (flaw) throw this.refusal(flaw);
    const order = activeSteps(next);
    const passed = order.slice(order.findIndex(({ number }) => number === step.number)).find(hasBegun);
    if (passed) throw this.refusal(`step ${passed.spec.id} has begun, so nothing can go before it; rewind first`);
    return only(entry);
  }

  private rewind({ to, undo }: PlanCommandOf<'rewind'>): Ruling {
    const { actor, secondPerson } = this;
    const entry: Entry = { type: 'ending', kind: 'rewind', after: this.checkpoint(to), undo, secondPerson, actor };
    const later = fold(this.plan, [entry]).ending?.steps ?? [];
    // The rewind is the answer to a message that an earlier step's run got too.
    return { entries: [entry], orders: this.pausedRuns(later).map(resumeUnchanged) };
  }

  private checkpoint(id: string | null): number | null {
    if (id === null) return null;
    const step = this.step(id);
    if (step.state !== 'done') throw this.refusal(`step ${id} is not done, so it is no checkpoint`);
    if (!isCheckpoint(this.plan, step))
      throw this.refusal(`a step before ${id} has to run again, so it is no checkpoint`);
    return step.number;
  }

  /** The runs of active steps that a message has paused. */
  private pausedRuns(except: readonly number[] = []): Run[] {
    const runs = activeSteps(this.plan)
      .filter(({ number }) => !except.includes(number))
      .flatMap((step) => childOf(step, this.children) ?? []);
    return runs.filter((run) => run.state === 'paused' && run.pausedFor === 'message' && !run.proposal);
  }

  private step(id: string): Step {
    const step = stepNamed(this.plan, id);
    if (!step) throw this.refusal(`it has no step ${id}`, 'not_found');
    return step;
  }

  private unbegun(id: string): Step {
    const step = this.step(id);
    if (hasBegun(step)) throw this.refusal(`step ${id} has begun; rewind first`);
    return step;
  }

  private whatItAwaits(): string {
    const { awaiting, run, step } = this.situation;
    const [conflict] = openConflicts(this.plan);
    if (awaiting?.kind !== 'decision') {
      const awaited = {
        plan: 'the approval of its steps',
        step: `the approval of step ${awaiting?.step}`,
        question: `an answer to step ${awaiting?.step}`,
        resume: 'a resume',
        acceptance: 'its acceptance, or a rewind',
      };
      return awaiting ? `it waits for ${awaited[awaiting.kind]}` : 'it waits for nobody';
    }
    if (run) return `the unknown items of run ${run.id} must be resolved first`;
    if (step) return `step ${step.spec.id} is ${step.state}; resume, edit or drop it`;
    return conflict && this.plan.planner.problem === null
      ? `conflict ${conflict.number} must be settled first`
      : 'its planner has failed; resume it';
  }

  private refusal(because: string, code: ErrorCode = 'refused'): HoldpointError {
    const state = this.situation.state.replace('_', ' ');
    return new HoldpointError(code, `Plan ${this.plan.id} (${state}): ${because}. Nothing was changed.`);
  }
}

function resumeUnchanged({ id, digest }: Run): ReadyCommand {
  return { type: 'resume', runId: id, seen: digest ?? '', unchanged: true };
}
