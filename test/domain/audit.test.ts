import { expect, it } from 'vitest';
import { peopleBehind } from '../../src/domain/audit/people.js';
import { writesIn } from '../../src/domain/audit/writes.js';
import { type Item, type Move, queued } from '../../src/domain/run/item.js';
import { afterWrite, committed, failed, inferred, notWritten } from '../../src/domain/run/write.js';
import { pendingItem } from './runs.js';

const identity = { key: ['id'], rowKey: ['id'] };
const row = (address: string) => ({ id: 1, address });

it.each<[string, (item: Item) => Move, boolean[]]>([
  ['committed', committed, [false]],
  ['rolled back', notWritten, []],
  ['refused at the commit', (item) => failed(item, 'a deferred check failed'), []],
  ['found written after a crash', (item) => inferred(item, row('new'), identity), [false]],
  ['found not written after a crash', (item) => inferred(item, row('old'), identity), []],
  ['overwritten while in doubt', (item) => inferred(item, row('other'), identity), [true]],
])('counts a write that was %s by its outcome', (_, settle, inDoubt) => {
  const intent = afterWrite(pendingItem(), row('old'), { stored: row('new') });
  const journal = [intent, settle(intent.to)].map(({ entry }) => ({ ...entry, at: '' }));
  expect(writesIn(journal, false).map(({ doubt }) => doubt !== null)).toEqual(inDoubt);
});

it('counts an undo that failed after it had restored some fields, and not one that was refused', () => {
  const written = { address: 'new', note: 'ours' };
  const item = queued(pendingItem(), 2, { wanted: false, goal: null, applied: written, stored: written });
  const intent = afterWrite(item, written, { stored: { address: 'old', note: 'ours' } });
  const writesAfter = ({ entry }: Move) =>
    writesIn(
      [intent.entry, entry].map((line) => ({ ...line, at: '' })),
      false,
    );
  expect(committed(intent.to).to.state).toBe('failed');
  expect(writesAfter(committed(intent.to))).toMatchObject([{ after: { address: 'old' }, doubt: null }]);
  expect(writesAfter(failed(intent.to, 'a deferred check failed'))).toEqual([]);
});

it('finds who asked for a revision that does not say, and takes a later approval over the acceptance', () => {
  const decision = (type: 'approve' | 'accept', actor: string, at: string) => ({
    command: { type, actor, id: at, runId: 'r', seen: '' },
    reply: { accepted: true as const },
    at,
  });
  const message = (actor: string, at: string) => ({ id: at, actor, at, text: '', number: 0, unclear: null });
  const run = {
    author: 'ana',
    revisions: ['0', '2', '5'].map((at, index) => ({ number: index + 1, at, filter: [], set: {} })),
    messages: [message('ben', '1'), message('cem', '4')],
    decisions: [decision('accept', 'ana', '2'), decision('approve', 'dora', '3'), decision('accept', 'eve', '5')],
  };
  expect([1, 2, 3].map((revision) => peopleBehind(run, revision))).toEqual([
    { by: 'ana', approvedBy: 'dora' },
    { by: 'ben', approvedBy: 'dora' },
    { by: 'cem', approvedBy: 'eve' },
  ]);
});
