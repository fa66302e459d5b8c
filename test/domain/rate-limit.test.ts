import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { askTurn, charged, held, noTraffic, type Traffic } from '../../src/domain/rate-limit.js';
import { dialects, emptyPlace, open } from '../ledger/ledgers.js';

const limitOf = (intervalMs: number) => ({ key: 'out', intervalMs });
const ask = (traffic: Traffic, asker: string, now: number, intervalMs = 5000) =>
  askTurn(traffic, limitOf(intervalMs), { asker, cost: 1 }, now);

/** A huge run that asks without a pause, and runs of one item that each come back so much too late. */
function play(intervalMs: number, latenesses: number[]): { asker: string; at: number }[] {
  const small = latenesses.map((lateMs, index) => ({ asker: `small ${index}`, lateMs, at: 1 }));
  let askers = [{ asker: 'huge', lateMs: 0, at: 0 }, ...small];
  let traffic = noTraffic;
  const turns = [];
  while (askers.length > 1) {
    const next = askers.reduce((a, b) => (b.at < a.at ? b : a));
    const answer = ask(traffic, next.asker, next.at, intervalMs);
    traffic = answer.traffic;
    next.at = answer.turn.at + (answer.turn.granted ? 0 : next.lateMs);
    if (!answer.turn.granted) continue;
    turns.push({ asker: next.asker, at: answer.turn.at });
    if (next.asker !== 'huge') askers = askers.filter((one) => one !== next);
  }
  return turns;
}

describe('the turns at a connection', () => {
  it('never lie closer than the limit, and reach every small run beside a huge one, however late each comes', () => {
    const latenesses = fc.array(fc.nat(3000), { minLength: 1, maxLength: 60 });
    fc.assert(
      fc.property(fc.constantFrom(20, 100, 700, 5000, 200_000), latenesses, (intervalMs, lateMs) => {
        const turns = play(intervalMs, lateMs);
        expect(turns.filter(({ at }, index) => at - (turns[index - 1]?.at ?? -Infinity) < intervalMs)).toEqual([]);
        // The huge run may use the time for which the others are late, and no more.
        expect(turns.length).toBeLessThanOrEqual(2 * lateMs.length + 2 + 10_000 / intervalMs);
      }),
    );
  });

  it('pass over a run that does not come back', () => {
    const { traffic } = ask(ask(noTraffic, 'first', 0).traffic, 'gone', 0);
    expect(ask(traffic, 'next', 6000).turn.granted).toBe(false);
    expect(ask(traffic, 'next', 16_000).turn).toEqual({ granted: true, at: 16_000 });
  });

  it('wait for a request that had none, and for as long as the provider asks', () => {
    expect(ask(charged(noTraffic, limitOf(5000), 0), 'run', 0).turn).toEqual({ granted: false, at: 5000 });
    for (const intervalMs of [0, 10])
      expect(ask(held(noTraffic, 90_000), 'run', 0, intervalMs).turn).toEqual({ granted: false, at: 90_000 });
  });

  it.each(dialects)('are each given once when three workers ask a ledger on %s together', async (dialect) => {
    const place = await emptyPlace(dialect);
    const ledgers = [await open(place, () => 0), await open(place, () => 0), await open(place, () => 0)];
    const asking = Array.from({ length: 60 }, (_, run) => ledgers[run % 3]?.rateLimits.ask(limitOf(10), `${run}`, 1));
    const times = (await Promise.all(asking)).map((turn) => turn?.at ?? -1);
    expect(times.sort((a, b) => a - b)).toEqual(times.map((_, index) => index * 10));
  });
});
