import type { Refusal } from '../domain/connector.js';
import type { Definition } from '../domain/run/definition.js';
import { type Allowance, allowanceOf } from '../selection/allowance.js';
import type { Attempt } from '../selection/attempt.js';
import { Postponed } from './refused.js';

/** Calls whose turns lie this close together share one. */
const sharedTurnMs = 20;

/** Takes an attempt's turns at a connection that other runs use too. Call it with no lock held, before the intent. */
export class Throttle {
  private readonly attempt: Attempt;
  private readonly allowance: Allowance;

  private constructor(attempt: Attempt, allowance: Allowance) {
    this.attempt = attempt;
    this.allowance = allowance;
  }

  /** Null where nothing could hold the run back. */
  static of(attempt: Attempt, definition: Definition): Throttle | null {
    const allowance = allowanceOf(attempt.around, definition);
    return allowance && new Throttle(attempt, allowance);
  }

  get mostAtOnce(): number {
    return Math.max(1, Math.floor(sharedTurnMs / this.allowance.meter.limit.intervalMs));
  }

  /** Waits for a turn that is near, and returns null. For any other it returns the time at which to ask again. */
  async awaitTurn(items: number, beforeWaiting?: () => Promise<void>): Promise<number | null> {
    const { around, run } = this.attempt;
    const { meter, costPerItem, prepays } = this.allowance;
    const { granted, at } = await around.ledger.rateLimits.ask(meter.limit, run.id, items * costPerItem);
    if (!granted) return at;
    if (at > around.ledger.clock()) await beforeWaiting?.();
    while (at > around.ledger.clock()) await around.breathe(at - around.ledger.clock());
    if (prepays) meter.prepay(items * costPerItem);
    return null;
  }

  heed({ retryAfterMs }: Refusal): Promise<void> {
    return this.allowance.meter.heed(retryAfterMs);
  }

  /** Like `awaitTurn`, but leaves a long wait to the workflow's timer. */
  async take(items: number, beforeWaiting: () => Promise<void>): Promise<void> {
    const backAt = await this.awaitTurn(items, beforeWaiting);
    if (backAt !== null) throw new Postponed(backAt - this.attempt.around.ledger.clock());
  }
}
