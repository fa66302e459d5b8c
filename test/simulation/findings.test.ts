import { describe, expect, it } from 'vitest';
import { abandoned, answered, answeredLate, givenUp, intend } from '../../src/domain/effect/attempts.js';
import type { Replay } from '../../src/domain/effect/effect.js';
import { newEffect, newEffectSummary } from '../../src/domain/effect/facts.js';
import { rechecked } from '../../src/domain/effect/resolution.js';
import type { Outcome } from '../../src/domain/effect/table.js';
import { afterEffect, afterLateAnswer } from '../../src/domain/effect/transitions.js';
import { remarkLines } from '../../src/domain/report/effect-report.js';
import { judge } from '../../src/domain/rules/drift.js';
import type { Correction } from '../../src/domain/run/correction.js';
import { decide, objection } from '../../src/domain/run/decide.js';
import { applyChange, changeFor, noTally } from '../../src/domain/run/impact.js';
import { type Item, newItem, rendered } from '../../src/domain/run/item.js';
import { receive } from '../../src/domain/run/message.js';
import { newRun, type Run } from '../../src/domain/run/run.js';
import { block, pauseForMessages, pauseOrEnd } from '../../src/domain/run/transitions.js';
import { afterWrite, inferred } from '../../src/domain/run/write.js';

// A seed plays differently once the engine or the simulation changes, so each finding is kept as a direct case.

const job = { select: { from: 'shop.orders', all: true as const }, update: { set: { note: 'new' } } };
const running: Run = { ...newRun('A', 'A', job), state: 'running', selecting: null, approved: true, remaining: 3 };
const envelope = { id: 'command', runId: 'A', actor: 'someone' };

describe('an abort that a fault of the target blocks', () => {
  const blocked = block(decide(running, { ...envelope, type: 'abort', seen: null }).run, 'the database is down');

  it('goes through on resume, and the run does not start writing again', () => {
    const { run } = decide(blocked, { ...envelope, type: 'resume', seen: blocked.digest ?? '' });
    expect(run.state).toBe('pausing');
    expect(pauseOrEnd(run).state).toBe('aborted');
  });

  it('goes through before a later message is read', () => {
    const run = receive(blocked, { id: 'message', actor: 'someone', text: 'undo' });
    expect(pauseOrEnd(run)).toMatchObject({ state: 'pausing', aborted: true, remaining: 0 });
  });

  it('refuses a retry, which it would give up at once', () => {
    expect(objection({ ...blocked, counts: { ...blocked.counts, failed: 1 } }, 'retry')).toMatch(/abort to finish/);
  });
});

describe('an aborted run', () => {
  const undo: Correction = { excludeAll: true, undo: true };

  it.each<[string, string, Correction[], boolean]>([
    ['completed', 'everything is undone', [{ include: 'id > 2' }, undo], false],
    ['aborted', 'items that it gave up are included again', [undo, { include: 'id > 2' }], false],
    ['aborted', 'what is done is kept', [undo], true],
  ])('ends %s when %s', (state, _, corrections, keepDone) => {
    const proposal = { draft: 1, corrections, tally: noTally(), conflicts: 0 };
    const paused = pauseForMessages({ ...running, aborted: true, remaining: 0 }, proposal, '');
    const { run } = decide(paused, { ...envelope, type: 'accept', seen: paused.digest ?? '', keepDone });
    expect(pauseOrEnd(run).state).toBe(state);
  });
});

describe('a write in doubt, part of which someone has overwritten', () => {
  const row = { id: 1, address: 'old', note: 'old' };
  const goal = { address: 'ours', note: 'ours' };
  const edited = { id: 1, address: 'theirs', note: 'ours' };
  const pending = rendered(newItem({ position: 1, key: '1', rowId: '1', frozen: { row } }), { goal }, 1);
  const conflict = inferred(afterWrite(pending, row, { stored: goal }).to, edited, { key: ['id'], rowKey: ['id'] }).to;
  const correct = (item: Item, verdict: boolean): Item => {
    const change = changeFor(item, { verdict, fields: [], render: () => ({ goal }) });
    return (change && applyChange(item, change, 2, false)) ?? item;
  };
  const attempt = (item: Item, now: typeof row) =>
    judge(item, now, { key: ['id'], rowKey: ['id'], watched: [], leftFilter: () => false });

  it('stays in conflict through an undo, since our note is still there', () => {
    expect(correct(conflict, false).state).toBe('conflict');
    expect(attempt(correct(conflict, false), edited)).toMatchObject({ to: { state: 'conflict' } });
  });

  it('is undone once someone has put the row back', () => {
    expect(attempt(correct(conflict, false), row)).toMatchObject({ to: { state: 'undone' } });
  });

  it('does not become done by being excluded and included again', () => {
    expect(correct(correct(conflict, false), true).state).toBe('conflict');
  });
});

const replay: Replay = { class: 'keyed', keptForMs: 1000 };
const mailing: Run = { ...newRun('A', 'A', job), policy: 'confirm_then_run', effects: newEffectSummary() };
const blank = newItem({ position: 1, key: '1', rowId: null, frozen: { row: {} } });
const mail: Item = { ...rendered(blank, { goal: { to: 'a' } }, 1), effect: newEffect('mail') };

describe('an unknown item whose key has run out', () => {
  const later = { replay, now: 5000 };
  const first = answered(intend(mail, replay, 0).to, abandoned, later);

  it('counts towards a streak once, and not again on a resume, which would then never reach the rest of the list', () => {
    expect(afterEffect(mailing, first).effects?.unknownStreak).toBe(1);
    const again = givenUp(rechecked(first.to, 2) ?? first.to, 'the key is too old', later);
    expect(afterEffect(mailing, again).effects).toMatchObject({ unknownStreak: 0, lookUps: 0 });
  });
});

describe('keyed attempts that return after a later one has settled their item', () => {
  const receipt = (ref: string): Outcome => ({ kind: 'receipt', receipt: { ref } });
  const done = [abandoned, abandoned, receipt('mail 1')].reduce<Item>(
    (item, outcome) => answered(intend(item, replay, 0).to, outcome, { replay, now: 0 }).to,
    mail,
  );
  const late = (run: Run, attempt: number, outcome: Outcome, key = '1'): Run =>
    afterLateAnswer(run, answeredLate({ ...done, key }, attempt, outcome, null));
  const secondCopy = /Item 1: attempt 1 .* mail 2, not mail 1, .* twice/;

  it('are reported as a second copy if the provider has forgotten the key, and only then', () => {
    expect(remarkLines(late(mailing, 1, receipt('mail 2'))).join()).toMatch(secondCopy);
    expect(remarkLines(late(mailing, 1, receipt('mail 1')))).toEqual(['Item 1: attempt 1 returned late: it happened.']);
  });

  it('do not push the news of a second copy out of the report', () => {
    let run = late(mailing, 1, receipt('mail 2'));
    for (let key = 1; key <= 30; key++) run = late(run, 2, { kind: 'withdrawn' }, String(key));
    expect(remarkLines(run).join()).toMatch(secondCopy);
    expect(remarkLines(run)).toHaveLength(20);
  });
});
