import type { Answer } from '../../domain/connector.js';
import { answered, answeredLate, effectOf } from '../../domain/effect/attempts.js';
import type { Effect, Receipt } from '../../domain/effect/effect.js';
import { callOf } from '../../domain/effect/reversal.js';
import { backOffMs, type Outcome, objectionToCall, type Sequel } from '../../domain/effect/table.js';
import { afterEffect, afterLateAnswer } from '../../domain/effect/transitions.js';
import { messageOf } from '../../domain/errors.js';
import { keyOf } from '../../domain/rules/duplicate-guard.js';
import type { Item } from '../../domain/run/item.js';
import { onlyReads } from '../../domain/run/run.js';
import { stopAs } from '../../domain/run/transitions.js';
import type { RunTransaction } from '../../ledger/transaction.js';
import type { Attempt } from '../attempt.js';
import { confirmDuplicatesElsewhere } from './doubts.js';
import { storeOutcome } from './full-disk.js';
import { type LongCall, longCall } from './long-call.js';
import { circumstancesOf } from './open-attempts.js';
import type { Throttle } from './throttle.js';

/** What effects need of the worker. */
export interface EffectSettings {
  retryIntervalMs: number;
  /** Makes a run's workflow look at the ledger, after a change that it did not ask for. */
  wake(runId: string): Promise<void>;
}

export interface Conclusion {
  /** Null for an answer that came after the run had stopped waiting for it. */
  sequel: Sequel | null;
  /** The item still has work owed. */
  isDue: boolean;
}

interface Ending {
  started: Item;
  outcome: Outcome;
  conclusion: Conclusion;
}

/** Makes calls whose intents are committed, and records how they end. */
export class Caller {
  private readonly attempt: Attempt;
  private readonly effect: Effect;
  private readonly connection: string;
  private readonly settings: EffectSettings;
  private readonly throttle: Throttle | null;
  /** Calls that end during one commit share the next, so many lanes need only one of the ledger's connections. */
  private unrecorded: Ending[] = [];
  private lastCommit: Promise<void> = Promise.resolve();

  constructor(
    attempt: Attempt,
    effect: Effect,
    connection: string,
    settings: EffectSettings,
    throttle: Throttle | null,
  ) {
    this.attempt = attempt;
    this.effect = effect;
    this.connection = connection;
    this.settings = settings;
    this.throttle = throttle;
  }

  async call(started: Item, holdsFence: boolean): Promise<Conclusion> {
    const { outcome, late } = await this.perform(started, holdsFence);
    if (outcome.kind === 'refusal') await this.store(async () => this.throttle?.heed(outcome.refusal));
    const conclusion = await this.conclude(started, outcome);
    // The worker may have closed its ledger by then. The item is on record as unanswered either way.
    late?.then((answer) => this.conclude(started, answer)).catch(() => {});
    return conclusion;
  }

  private async perform(started: Item, holdsFence: boolean): Promise<LongCall> {
    const { attempt } = this;
    const { ledger } = attempt.context;
    const { effect, content } = callOf(this.effect, started);
    const facts = effectOf(started);
    const before = { ...facts, unanswered: facts.unanswered.slice(0, -1) };
    if (!holdsFence || objectionToCall(before, effect.replay, ledger.clock())) {
      return { outcome: { kind: 'withdrawn' } };
    }
    const call = (signal?: AbortSignal): Promise<Outcome> =>
      effect.perform(content, keyOf(ledger.id, attempt.run.id, started), signal).then(
        (answer: Answer<Receipt>): Outcome =>
          answer.ok ? { kind: 'receipt', receipt: answer.value } : { kind: 'refusal', refusal: answer.refusal },
        (error: unknown): Outcome => ({ kind: 'silence', cause: messageOf(error), returned: true }),
      );
    return effect.timeoutMs === undefined ? { outcome: await call() } : longCall(attempt, effect.timeoutMs, call);
  }

  private async conclude(started: Item, outcome: Outcome): Promise<Conclusion> {
    const { attempt } = this;
    const ending: Ending = { started, outcome, conclusion: { sequel: null, isDue: false } };
    if (this.unrecorded.push(ending) === 1) {
      const commit = (): Promise<void> => {
        const endings = this.unrecorded.splice(0);
        return this.store(() => this.recordAll(endings));
      };
      this.lastCommit = this.lastCommit.then(commit, commit);
    }
    await this.lastCommit;
    if (ending.conclusion.sequel === null) {
      await confirmDuplicatesElsewhere(attempt.context.ledger, attempt.run.id);
      await this.settings.wake(attempt.run.id);
    }
    return ending.conclusion;
  }

  private store(work: () => Promise<void>): Promise<void> {
    return storeOutcome(this.attempt.context.ledger, this.attempt.run.id, work);
  }

  private recordAll(endings: readonly Ending[]): Promise<void> {
    return this.attempt.record(async (tx) => {
      for (const ending of endings) ending.conclusion = await this.record(tx, ending);
    });
  }

  private async record(tx: RunTransaction, { started, outcome }: Ending): Promise<Conclusion> {
    const [item = started] = await tx.items.at([started.position]);
    const number = effectOf(started).attempts;
    if (item.state !== 'started' || effectOf(item).attempts !== number) {
      if (!onlyReads(tx.run)) await recordLate(tx, item, number, outcome);
      return { sequel: null, isDue: false };
    }
    const { sequel, ...step } = answered(item, outcome, circumstancesOf(this.attempt, this.effect, item, tx.now));
    await tx.move(step);
    await tx.releaseIfVoid(step.to);
    tx.run = afterEffect(tx.run, step);
    if (sequel === 'later') {
      const notBefore = tx.now + backOffMs(outcome, effectOf(step.to), this.settings.retryIntervalMs);
      tx.run = { ...tx.run, notBefore: Math.max(tx.run.notBefore, notBefore) };
    } else if (sequel === 'block' && tx.run.state === 'running') {
      tx.run = stopAs(tx.run, 'blocked', `${this.connection}: ${step.entry.note}`);
    }
    return { sequel, isDue: step.to.due !== null };
  }
}

async function recordLate(tx: RunTransaction, item: Item, attempt: number, outcome: Outcome): Promise<void> {
  const isAtWork = !tx.run.aborted && ['running', 'pausing', 'paused', 'blocked'].includes(tx.run.state);
  const late = answeredLate(item, attempt, outcome, isAtWork ? tx.run.revision : null);
  await tx.move(late);
  await tx.releaseIfVoid(late.to);
  tx.run = afterLateAnswer(tx.run, late);
}
