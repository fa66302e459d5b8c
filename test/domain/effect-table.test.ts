import { describe, expect, it } from 'vitest';
import type { Refusal } from '../../src/domain/connector.js';
import { answered, intend } from '../../src/domain/effect/attempts.js';
import type { Replay } from '../../src/domain/effect/effect.js';
import { type EffectFacts, newEffect, nextRound } from '../../src/domain/effect/facts.js';
import { backOffMs, costsATry, type Outcome, objectionToCall, retryDecisionOf } from '../../src/domain/effect/table.js';
import { type Item, newItem, queued } from '../../src/domain/run/item.js';

const hour = 3_600_000;
const classes = {
  safe: { class: 'safe' },
  keyed: { class: 'keyed', keptForMs: 24 * hour },
  'briefly keyed': { class: 'keyed', keptForMs: 10_000 },
  unsafe: { class: 'unsafe' },
} satisfies Record<string, Replay>;

const refusal = (scope: Refusal['scope'], temporary: boolean, retryAfterMs?: number): Outcome => ({
  kind: 'refusal',
  refusal: { scope, temporary, retryAfterMs, cause: 'no' },
});
const outcomes = {
  receipt: { kind: 'receipt', receipt: { ref: 'r1' } },
  withdrawn: { kind: 'withdrawn' },
  silence: { kind: 'silence', cause: 'cut', returned: true },
  'bad item': refusal('item', false),
  'busy item': refusal('item', true),
  'bad login': refusal('connection', false),
  outage: refusal('connection', true),
  'rate limit': refusal('connection', true, hour),
  'long rate limit': refusal('connection', true, hour + 1),
} satisfies Record<string, Outcome>;

/** After an attempt at time 0 that got no answer. */
function inDoubt(replay: Replay, tries = 1): EffectFacts {
  const unanswered = [{ attempt: 1, round: 0, returned: true }];
  return { ...newEffect('x'), attempts: 1, began: { at: 0, replay }, unanswered, tries };
}

describe('another call after no answer', () => {
  it.each([
    ['safe', 'safe', 999 * hour, 4, null],
    ['safe', 'safe', 0, 5, '5 tries got no answer'],
    ['keyed', 'keyed', 24 * hour - 60_001, 4, null],
    ['keyed', 'keyed', 24 * hour - 60_000, 1, 'the provider may have forgotten its key'],
    ['keyed', 'keyed', 0, 5, '5 tries got no answer'],
    ['briefly keyed', 'briefly keyed', 8999, 1, null],
    ['briefly keyed', 'keyed', 9000, 1, 'the provider may have forgotten its key'],
    ['keyed', 'briefly keyed', 9000, 1, 'the provider may have forgotten its key'],
    ['unsafe', 'unsafe', 0, 0, 'it is not safe to repeat'],
    ['unsafe', 'keyed', 0, 1, 'it is not safe to repeat'],
    ['unsafe', 'safe', 0, 1, 'it is not safe to repeat'],
    ['keyed', 'unsafe', 0, 1, 'it is not safe to repeat'],
    ['safe', 'keyed', 0, 1, "the connection's replay class has changed since"],
    ['keyed', 'safe', 0, 1, "the connection's replay class has changed since"],
  ] as const)('%s then, %s now, after %d ms and %d tries: %s', (then, now, age, tries, objection) => {
    expect(objectionToCall(inDoubt(classes[then], tries), classes[now], age)).toBe(objection);
  });

  it('is free where a person has begun a new round, or every attempt was refused', () => {
    const effect = inDoubt(classes.unsafe);
    expect(objectionToCall(nextRound(effect), classes.unsafe, 0)).toBeNull();
    expect(objectionToCall({ ...effect, unanswered: [] }, classes.unsafe, 0)).toBeNull();
  });
});

describe('what follows an attempt', () => {
  it.each([
    ['receipt', false, 'done', 'done'],
    ['withdrawn', false, 'later', 'later'],
    ['silence', true, 'again', 'give_up'],
    ['bad item', false, 'give_up', 'give_up'],
    ['busy item', true, 'later', 'give_up'],
    ['bad login', false, 'block', 'block'],
    ['outage', true, 'later', 'block'],
    ['rate limit', false, 'later', 'later'],
    ['long rate limit', false, 'block', 'block'],
  ] as const)('%s costs a try: %s; then %s, and with no try left %s', (name, costs, early, last) => {
    const decision = (tries: number) =>
      retryDecisionOf(outcomes[name], inDoubt(classes.keyed, tries), classes.keyed, 0);
    expect([costsATry(outcomes[name]), decision(4), decision(5)]).toEqual([costs, early, last]);
  });

  it('doubles the wait with each try, and obeys a rate limit but never at full speed', () => {
    const wait = (outcome: Outcome, tries: number) => backOffMs(outcome, inDoubt(classes.safe, tries), 100);
    expect([1, 2, 4].map((tries) => wait(outcomes.outage, tries))).toEqual([100, 200, 800]);
    expect([hour, 0].map((asked) => wait(refusal('connection', true, asked), 3))).toEqual([hour, 100]);
  });
});

describe('over every series of up to four answers', () => {
  const fresh = queued(newItem({ position: 1, key: '1', rowId: null, frozen: {} as Item['frozen'] }), 1, {
    effect: newEffect('x'),
  });

  function* endings(replay: Replay, item = fresh, series: string[] = []): Generator<[string[], Item]> {
    if (series.length > 0) yield [series, item];
    if (series.length === 4 || item.due === null) return;
    for (const [name, outcome] of Object.entries(outcomes)) {
      const { to } = answered(intend(item, replay, 0).to, outcome, { replay, now: 0 });
      yield* endings(replay, to, [...series, name]);
    }
  }

  it.each(['safe', 'keyed', 'unsafe'] as const)('only a receipt ends the doubt of a %s effect', (name) => {
    const states = [...endings(classes[name])]
      .filter(([series]) => series.includes('silence'))
      .map(([series, { state }]) => `${series.at(-1) === 'receipt' ? 'receipt' : 'none'}: ${state}`);
    expect(new Set(states)).toEqual(new Set(['none: unknown', ...(name === 'unsafe' ? [] : ['receipt: done'])]));
  });

  it('no call follows the silence of an unsafe effect', () => {
    const beforeLast = [...endings(classes.unsafe)].flatMap(([series]) => series.slice(0, -1));
    expect(beforeLast).toContain('outage');
    expect(beforeLast).not.toContain('silence');
  });
});
