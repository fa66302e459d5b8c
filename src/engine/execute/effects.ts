import type { Effect } from '../../domain/effect/effect.js';
import { hasUnknownStreak } from '../../domain/effect/transitions.js';
import type { Item } from '../../domain/run/item.js';
import { longestWaitInActivityMs } from '../../domain/run/pace.js';
import { usesSlices } from '../../domain/run/step.js';
import { runnableFrom } from '../../domain/run/transitions.js';
import { Attempt, type EngineContext } from '../attempt.js';
import { effectTargetOf, openEffect } from '../select/outlet.js';
import { admitCalls, callsAllowed } from './effect-admission.js';
import { Caller, type EffectSettings } from './effect-caller.js';
import { abandonOpenAttempts } from './open-attempts.js';
import { waitForTarget } from './open-writes.js';
import { Pool } from './pool.js';
import { lookBeforeRepeat } from './receipts.js';
import { Postponed } from './refused.js';
import { Throttle } from './throttle.js';

/** Fails an attempt so that its class's retry policy makes the next. It names no item, since it enters history. */
export class NoAnswer extends Error {
  constructor() {
    super('The call got no answer.');
  }
}

/** A slow pace may take this long to fill the lanes of slow calls. */
const longestFillMs = 60_000;
/** A wait beside open calls is cut into pieces, so that the slice can end when they do. */
const lookAgainMs = 100;

/** Makes at most one call for the item at `position`, if it is still the next one. A slice goes on from there. */
export async function performItem(
  context: EngineContext,
  settings: EffectSettings,
  runId: string,
  position: number,
): Promise<void> {
  const attempt = await Attempt.begin(context, runId, ['running']);
  const definition = await attempt.reader.definition();
  const outlet = effectTargetOf(definition);
  const effect = await openEffect(context, outlet);
  // Only here, before it has any of its own, does an attempt take an open call for an abandoned one.
  if (attempt.run.counts.started > 0) await abandonOpenAttempts(attempt, effect);
  await waitForTarget(attempt);
  const throttle = Throttle.of(attempt, definition);
  const caller = new Caller(attempt, effect, outlet.connection, settings, throttle);
  await new Slice(attempt, effect, caller, throttle).run(position);
}

/** Keeps up to `concurrency` calls in hand. Items whose lanes are free together pass the gate in one commit. */
class Slice {
  private readonly attempt: Attempt;
  private readonly effect: Effect;
  private readonly caller: Caller;
  private readonly throttle: Throttle | null;
  private readonly clock: () => number;
  private readonly began: number;
  private readonly width: number;
  private readonly mostItems: number;
  private readonly pool: Pool;
  private readonly inHand = new Set<number>();
  private queue: Item[] = [];
  private taken = 0;
  /** When to ask the connection's rate limit again. */
  private turnAt = 0;
  private missesAnAnswer = false;

  constructor(attempt: Attempt, effect: Effect, caller: Caller, throttle: Throttle | null) {
    const { run, context } = attempt;
    this.attempt = attempt;
    this.effect = effect;
    this.caller = caller;
    this.throttle = throttle;
    this.clock = context.ledger.clock;
    this.began = this.clock();
    this.width = run.concurrency ?? 1;
    this.mostItems = this.width > 1 || usesSlices(run) ? (run.slice ?? Number.POSITIVE_INFINITY) : 1;
    this.pool = new Pool(this.width, this.clock);
  }

  async run(position: number): Promise<void> {
    await this.refill();
    if (this.queue[0]?.position !== position) return;
    try {
      for (let goesOn = true; goesOn && this.taken < this.mostItems && (await this.pool.free()); ) {
        const waitMs = Math.max(this.attempt.run.notBefore, this.turnAt) - this.clock();
        if (!this.hasTimeFor(waitMs)) break;
        if (waitMs <= 0) goesOn = await this.takeMore();
        else await this.attempt.context.heartbeat(this.inHand.size > 0 ? Math.min(waitMs, lookAgainMs) : waitMs);
      }
    } finally {
      await this.pool.drain();
    }
    if (this.missesAnAnswer) throw new NoAnswer();
    if (this.turnAt > this.clock()) throw new Postponed(this.turnAt - this.clock());
  }

  private hasTimeFor(waitMs: number): boolean {
    const at = this.clock() + Math.max(0, waitMs);
    if (this.inHand.size > 0) return at <= (this.taken < this.width ? this.began + longestFillMs : this.pool.deadline);
    return waitMs <= longestWaitInActivityMs && (this.taken === 0 || at <= this.pool.deadline);
  }

  /** Returns false if the slice may take no more. */
  private async takeMore(): Promise<boolean> {
    const { attempt, effect, throttle } = this;
    if (this.queue.length === 0) await this.refill();
    const room = Math.min(
      this.width - this.inHand.size,
      this.mostItems - this.taken,
      callsAllowed(attempt.run, this.clock()),
      throttle?.mostAtOnce ?? this.width,
    );
    const items = this.queue.splice(0, room);
    if (items.length === 0) return false;
    for (const item of items) await lookBeforeRepeat(attempt, effect, item);
    this.turnAt = (await throttle?.awaitTurn(items.length)) ?? 0;
    if (this.turnAt > 0) {
      this.queue.unshift(...items);
      return true;
    }
    if (!(await this.pool.free())) return false;
    this.taken += items.length;
    const positions = items.map(({ position }) => position);
    const { started, mayGoOn } = await attempt.change((tx) => admitCalls(tx, attempt, effect, positions));
    if (started.length === 0) return mayGoOn;
    // A worker that was frozen during the intents' commit must not call once a successor has taken over.
    const { fence } = await attempt.reader.load();
    for (const item of started) this.pool.start(() => this.call(item, fence === attempt.fence));
    return mayGoOn;
  }

  private async call(item: Item, holdsFence: boolean): Promise<boolean> {
    this.inHand.add(item.position);
    const { sequel, isDue } = await this.caller.call(item, holdsFence);
    this.inHand.delete(item.position);
    // The second half of a redo comes before the items that were read ahead.
    if (isDue) this.queue = [];
    this.missesAnAnswer ||= sequel === 'again';
    return (sequel === 'done' || sequel === 'give_up') && !hasUnknownStreak(this.attempt.run);
  }

  private async refill(): Promise<void> {
    const { reader, run, pageSize } = this.attempt;
    const limit = this.inHand.size + Math.min(2 * this.width, pageSize, this.mostItems);
    const due = await reader.items.due(runnableFrom(run), limit);
    this.queue = due.filter(({ state, position }) => state !== 'started' && !this.inHand.has(position));
  }
}
