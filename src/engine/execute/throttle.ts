import type { Refusal } from '../../domain/connector.js';
import type { Definition } from '../../domain/run/definition.js';
import type { Attempt } from '../attempt.js';
import { type RateCost, rateCostOf } from '../select/allowance.js';
import { Postponed } from './refused.js';

/** Calls whose turns lie this close together share one. */
const sharedTurnMs = 20;

/** Takes an attempt's turns at a connection that other runs use too. Call it with no lock held, before the intent. */
export class Throttle {
  private readonly attempt: Attempt;
  private readonly rateCost: RateCost;

  private constructor(attempt: Attempt, rateCost: RateCost) {
    this.attempt = attempt;
    this.rateCost = rateCost;
  }

  /** Null where nothing could hold the run back. */
  static of(attempt: Attempt, definition: Definition): Throttle | null {
    const rateCost = rateCostOf(attempt.context, definition);
    return rateCost && new Throttle(attempt, rateCost);
  }

  get mostAtOnce(): number {
    return Math.max(1, Math.floor(sharedTurnMs / this.rateCost.meter.limit.intervalMs));
  }

  /** Waits for a turn that is near, and returns null. For any other it returns the time at which to ask again. */
  async awaitTurn(items: number, beforeWaiting?: () => Promise<void>): Promise<number | null> {
    const { context, run } = this.attempt;
    const { meter, costPerItem, prepays } = this.rateCost;
    const { granted, at } = await context.ledger.rateLimits.ask(meter.limit, run.id, items * costPerItem);
    if (!granted) return at;
    if (at > context.ledger.clock()) await beforeWaiting?.();
    while (at > context.ledger.clock()) await context.heartbeat(at - context.ledger.clock());
    if (prepays) meter.prepay(items * costPerItem);
    return null;
  }

  heed({ retryAfterMs }: Refusal): Promise<void> {
    return this.rateCost.meter.heed(retryAfterMs);
  }

  /** Like `awaitTurn`, but leaves a long wait to the workflow's timer. */
  async take(items: number, beforeWaiting: () => Promise<void>): Promise<void> {
    const backAt = await this.awaitTurn(items, beforeWaiting);
    if (backAt !== null) throw new Postponed(backAt - this.attempt.context.ledger.clock());
  }
}
