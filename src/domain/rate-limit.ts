import { z } from 'zod';
import { longestWaitInActivityMs } from './run/pace.js';

/** A connection's limit, as the config has it now. */
export interface RateLimit {
  /** Names the connection and where it points. */
  key: string;
  /** The time that one row, mail or request takes up. 0 where only the provider's own word holds runs back. */
  intervalMs: number;
}

/** What all runs and workers share of one connection. */
export const trafficSchema = z.object({
  /** The turns given so far, at `intervalMs`, are used up by then. */
  freeAt: z.number(),
  intervalMs: z.number(),
  /** The provider has asked to be left alone until then. */
  heldUntil: z.number(),
  /** Those who were told to come back, the longest waiting first. Each has one place, however large its run. */
  waiting: z.array(z.object({ asker: z.string(), cost: z.number(), backAt: z.number() })),
});

export type Traffic = z.infer<typeof trafficSchema>;

export const noTraffic: Traffic = { freeAt: 0, intervalMs: 0, heldUntil: 0, waiting: [] };

/** If it is `granted`, go at this time. Otherwise ask again then. */
export interface Turn {
  granted: boolean;
  at: number;
}

/** One who stays away for this long has paused or died, and loses its place. */
const placeKeptMs = 10_000;
/** A run asks again after this long at the latest, so that a raised limit reaches it. */
const longestAbsenceMs = 60_000;

/**
 * Only a turn that is about to come is granted. One further off might be used late, together with the turns after it,
 * so its asker gets a place in the queue instead. Nobody is granted a turn that those ahead in the queue need.
 */
export function askTurn(
  before: Traffic,
  { intervalMs }: RateLimit,
  { asker, cost }: { asker: string; cost: number },
  now: number,
): { traffic: Traffic; turn: Turn } {
  if (intervalMs === 0) {
    const at = Math.max(now, before.heldUntil);
    return { traffic: before, turn: { granted: at - now <= longestWaitInActivityMs, at } };
  }
  const traffic = atInterval(before, intervalMs, now);
  const waiting = traffic.waiting.filter((one) => one.asker === asker || one.backAt + placeKeptMs > now);
  const known = waiting.findIndex((one) => one.asker === asker);
  const place = known < 0 ? waiting.length : known;
  const next = Math.max(now, traffic.freeAt, traffic.heldUntil);
  const due = waiting.slice(0, place).reduce((time, ahead) => time + ahead.cost * intervalMs, next);
  if (due - now <= longestWaitInActivityMs) {
    waiting.splice(place, 1);
    return { traffic: { ...traffic, waiting, freeAt: next + cost * intervalMs }, turn: { granted: true, at: next } };
  }
  const backAt = Math.ceil(Math.min(due, Math.max(now, traffic.heldUntil) + longestAbsenceMs));
  waiting[place] = { asker, cost, backAt };
  return { traffic: { ...traffic, waiting }, turn: { granted: false, at: backAt } };
}

/** Counts a request that could not wait for a turn. Those after it wait so much longer. */
export function charged(before: Traffic, { intervalMs }: RateLimit, now: number): Traffic {
  const traffic = atInterval(before, intervalMs, now);
  return { ...traffic, freeAt: Math.max(now, traffic.freeAt) + intervalMs };
}

export function held(traffic: Traffic, until: number): Traffic {
  return until > traffic.heldUntil ? { ...traffic, heldUntil: until } : traffic;
}

/** What is still owed under an old limit is paid off at the new one. */
function atInterval(traffic: Traffic, intervalMs: number, now: number): Traffic {
  if (traffic.intervalMs === intervalMs) return traffic;
  const owed = traffic.intervalMs && Math.max(0, traffic.freeAt - now) / traffic.intervalMs;
  return { ...traffic, intervalMs, freeAt: now + owed * intervalMs };
}

/** The limits of all connections, kept where every worker sees them. */
export interface RateLimits {
  /** `cost` is the number of rows, mails or requests that the asker will then begin at once. */
  ask(limit: RateLimit, asker: string, cost: number): Promise<Turn>;
  charge(limit: RateLimit): Promise<void>;
  hold(limit: RateLimit, ms: number): Promise<void>;
}
