import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Effect } from '../domain/effect/effect.js';
import { longestRateLimitMs } from '../domain/effect/table.js';
import { HoldpointError } from '../domain/errors.js';
import { limits } from '../domain/limits.js';
import type { RateLimit, RateLimits } from '../domain/rate-limit.js';
import { duration } from '../domain/words.js';

/** A read of many pages cannot start over at each rate limit, so each of its requests waits up to this long. */
export const longestReadWaitMs = 5 * 60_000;

/** A record that needs no write leaves its prepaid request unused. Those must not add up to a burst. */
const mostPrepaid = 2 * limits.itemsAtOnce;

/** Counts one process's requests against a connection's rate limit. Without `shared` it lets everything pass. */
export class Meter {
  readonly limit: RateLimit;
  private readonly name: string;
  /** Requests that are already counted against the limit, but not yet made. */
  private paid = 0;

  constructor(
    { name, identity, perSecond }: { name: string; identity: string; perSecond?: number },
    private readonly shared?: RateLimits,
  ) {
    this.name = name;
    this.limit = { key: `${name} ${identity}`, intervalMs: perSecond ? 1000 / perSecond : 0 };
  }

  /** Waits in place for the turn of one read. */
  async awaitTurn(): Promise<void> {
    const asker = randomUUID();
    for (const giveUpAt = Date.now() + longestReadWaitMs; this.shared; ) {
      const { granted, at } = await this.shared.ask(this.limit, asker, 1);
      if (!granted && at > giveUpAt) {
        const cause = `The rate limit of ${this.name} leaves no turn to read within ${duration(longestReadWaitMs)}.`;
        throw new HoldpointError('refused', cause);
      }
      if (at > Date.now()) await sleep(at - Date.now());
      if (granted) return;
    }
  }

  prepay(requests: number): void {
    this.paid = Math.min(this.paid + requests, mostPrepaid);
  }

  /** Counts a request that goes out now. It may be a write that must not fail for this, so it never throws. */
  async count(): Promise<void> {
    if (this.paid > 0) this.paid -= 1;
    else await this.shared?.charge(this.limit).catch(() => {});
  }

  /** Makes the other runs wait for a provider's `Retry-After` too, unless it is so long that it blocks this run. */
  async heed(retryAfterMs: number | undefined): Promise<void> {
    if (retryAfterMs && retryAfterMs <= longestRateLimitMs)
      await this.shared?.hold(this.limit, retryAfterMs).catch(() => {});
  }
}

/** Makes the effect's own reads wait for a turn. The engine takes the turns of its calls, before their intents. */
export function withMeteredReads(effect: Effect, meter: Meter, unmetered: readonly string[] = []): Effect {
  if (meter.limit.intervalMs === 0) return effect;
  const { check, lookUpReceipt } = effect;
  const metered = { ...effect };
  if (!unmetered.includes('check')) metered.check = () => meter.awaitTurn().then(check);
  if (lookUpReceipt && !unmetered.includes('lookUpReceipt')) {
    metered.lookUpReceipt = (content, key) => meter.awaitTurn().then(() => lookUpReceipt(content, key));
  }
  return metered;
}
