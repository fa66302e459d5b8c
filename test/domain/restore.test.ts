import { expect, it } from 'vitest';
import { newEffectSummary } from '../../src/domain/effect/facts.js';
import { secondPersonObjection } from '../../src/domain/rules/second-person.js';
import { noCounts } from '../../src/domain/run/item.js';
import { blockForLostWork, isBehind } from '../../src/domain/run/restore.js';
import { runIn } from './runs.js';

it.each([
  ['a later attempt', 'reporting', 6, 2, true],
  ['more mails of the same attempt', 'confirm_then_run', 5, 3, true],
  ['more mails, recorded by a release that gave no fence', 'confirm_then_run', undefined, 3, true],
  ['the same mails, recorded by that release', 'confirm_then_run', undefined, 2, false],
  ['rows that the same attempt has since undone', 'reporting', 5, 3, false],
  ['an earlier attempt', 'confirm_then_run', 4, 3, false],
] as const)('tells whether a ledger is behind a history with %s', (_, policy, fence, done, behind) => {
  const recorded = { fence, status: { state: 'running', counts: { ...noCounts(), done } } } as const;
  expect(isBehind(runIn('running', { policy, fence: 5 }), recorded)).toBe(behind);
});

it.each([
  [false, 'ana', 'repeat', true],
  [false, 'ana', 'happened', false],
  [false, 'ben', 'repeat', false],
  [true, 'ana', 'repeat', false],
] as const)('where approved is %s, needs a second person for %s to %s: %s', (approved, actor, outcome, needed) => {
  const run = blockForLostWork(runIn('pausing', { approved, effects: { ...newEffectSummary(), lost: 'restored' } }));
  const command = { type: 'resolve', id: '1', runId: run.id, seen: '', keys: 'all', actor, outcome } as const;
  expect(secondPersonObjection(run, command, { author: 'ana', correctedBy: [], unanswered: [] }) !== null).toBe(needed);
});
