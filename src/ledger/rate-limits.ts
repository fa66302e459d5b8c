import { Mutex } from 'async-mutex';
import {
  askTurn,
  charged,
  held,
  noTraffic,
  type RateLimits,
  type Traffic,
  trafficSchema,
} from '../domain/rate-limit.js';
import { noteQuery, putNote } from './notes.js';
import { parsed } from './rows.js';
import type { Db } from './tables.js';

const topic = 'rate limit';

export function rateLimitsIn(db: Db, clock: () => number): RateLimits {
  const writers = new Map<string, Mutex>();

  async function read(key: string): Promise<{ seen: string | undefined; traffic: Traffic }> {
    const seen = (await noteQuery(db, topic, key).executeTakeFirst())?.facts;
    return { seen, traffic: seen === undefined ? noTraffic : parsed(trafficSchema, seen) };
  }

  /**
   * A compare-and-set in one statement, so that a frozen worker holds no lock that every run on the connection needs.
   * Within a process the runs take turns, so only workers can collide.
   */
  function change<T extends { traffic: Traffic }>(key: string, work: (traffic: Traffic) => T): Promise<T> {
    const mutex = writers.get(key) ?? new Mutex();
    writers.set(key, mutex);
    return mutex.runExclusive(async () => {
      for (;;) {
        const { seen, traffic } = await read(key);
        const result = work(traffic);
        if (result.traffic === traffic) return result;
        if (await putNote(db, { topic, key, facts: JSON.stringify(result.traffic) }, seen ?? '')) return result;
      }
    });
  }

  return {
    async ask(limit, asker, cost) {
      const work = (traffic: Traffic) => askTurn(traffic, limit, { asker, cost }, clock());
      return (limit.intervalMs === 0 ? work((await read(limit.key)).traffic) : await change(limit.key, work)).turn;
    },
    async charge(limit) {
      if (limit.intervalMs > 0) await change(limit.key, (traffic) => ({ traffic: charged(traffic, limit, clock()) }));
    },
    async hold({ key }, ms) {
      const until = clock() + ms;
      await change(key, (traffic) => ({ traffic: held(traffic, until) }));
    },
  };
}
