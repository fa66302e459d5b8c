import { describe, expect, it } from 'vitest';
import { gateIsOpen } from '../../src/domain/rules/stop-bound.js';
import { itemStates, noCounts } from '../../src/domain/run/item.js';
import { receive } from '../../src/domain/run/message.js';
import { type Run, runStates } from '../../src/domain/run/run.js';
import { statusOf } from '../../src/domain/run/status.js';
import { policyOf } from '../../src/domain/run/step.js';
import { block, opened } from '../../src/domain/run/transitions.js';
import { proposal, runIn } from './runs.js';

const message = { id: 'm', actor: 'ana', text: 'stop' };

describe('the gate', () => {
  it('is open only while running', () => {
    expect(runStates.filter((state) => gateIsOpen(runIn(state), 0))).toEqual(['running']);
  });

  it.each<Partial<Run>>([
    { messages: 1 },
    { fence: 1 },
    { approved: false },
    { revising: { kind: 'retry', after: 0 } },
  ])('is closed by %j', (facts) => expect(gateIsOpen(runIn('running', facts), 0)).toBe(false));
});

describe('a message', () => {
  it.each(runStates.filter((state) => state !== 'failed'))('voids the open question of a run that is %s', (state) => {
    const run = receive(runIn(state, { digest: 'earlier', proposal }), message);
    expect(statusOf(run)).toMatchObject({ state: 'pausing', awaiting: null, proposal: null, clean: false });
  });

  it('waits for a selection to be complete, and does not call off an abort', () => {
    const selecting = runIn('selecting', { approved: false, selecting: { frozen: false, after: null } });
    expect(receive(selecting, message)).toMatchObject({ state: 'selecting', messages: 1 });
    expect(receive(runIn('pausing', { stopAs: 'aborted' }), message)).toMatchObject({ stopAs: 'aborted', messages: 1 });
  });

  it('is refused by a run that ended before its first write', () => {
    for (const state of ['failed', 'aborted'] as const) {
      expect(() => receive(runIn(state, { approved: false }), message)).toThrow(/nothing to correct/);
    }
  });
});

describe('the account', () => {
  it('is clean only once completed, and only with items that are accounted for', () => {
    const isClean = (run: Run) => statusOf(run).clean;
    expect(runStates.filter((state) => isClean(runIn(state, { counts: noCounts() })))).toEqual(['completed']);
    const clean = itemStates.filter((state) => isClean(runIn('completed', { counts: { ...noCounts(), [state]: 1 } })));
    expect(clean).toEqual(['done', 'unchanged', 'excluded', 'undone', 'duplicate']);
  });
});

describe('a run', () => {
  it('gives the same question a new digest each time, and in each run', () => {
    const digests = [{ events: 1 }, { events: 2 }, { events: 1, id: 'other' }].map(
      (facts) => block(runIn('running', facts), 'locked').digest,
    );
    expect(new Set(digests).size).toBe(3);
  });

  it('counts as terminated only if another execution had it at work', () => {
    const cutOff = (execution: string | null) =>
      runStates.filter((state) => opened(runIn(state, { execution }), 'new').stopAs === 'blocked');
    expect([cutOff('old'), cutOff('new'), cutOff(null)]).toEqual([['selecting', 'running'], [], []]);
  });

  it.each([
    [41, 0, 'instant'],
    [41, 500, 'reporting'],
    [100_000, 0, 'reporting'],
  ])('of %i items, %i ms apart, has the policy %s', (pending, intervalMs, policy) => {
    const counts = { ...noCounts(), pending };
    expect(policyOf(runIn('selecting', { counts, remaining: pending, intervalMs }))).toBe(policy);
  });
});
