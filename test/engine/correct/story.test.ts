import { describe, expect, it } from 'vitest';
import {
  cancelledIds,
  dialects,
  moveOrders,
  newAddress,
  oldAddress,
  range,
  useProject,
} from '../../support/project.js';

describe.each(dialects)('the story, with target and ledger on %s', (target) => {
  const project = useProject({ target });

  it('ends as if the filter had been right from the start', async () => {
    const { client, shop } = project;
    const original = await shop.orders();
    const preview = await client.run(moveOrders, { id: project.newId() });
    const { id } = preview;
    expect(preview).toMatchObject({ state: 'awaiting_approval', total: 41, awaiting: { kind: 'approval' } });
    expect(preview.report.facts).toContain('status: open 35, cancelled 6');
    expect(await shop.writes()).toEqual([]);

    const hold = project.hold(38, 'commit');
    await client.approve(id, { digest: preview.awaiting?.digest ?? '' });
    await hold.reached();
    expect((await client.say(id, 'that should have excluded cancelled orders')).state).toBe('pausing');
    hold.release();
    const paused = await client.wait(id);
    expect(await shop.writes()).toEqual(range(1, 38));
    expect(paused).toMatchObject({
      state: 'paused',
      clean: false,
      counts: { done: 38, pending: 3 },
      proposal: { impact: { undo: 6, redo: 0, drop: 0, add: 0 } },
    });
    const { headline, lists, choices } = paused.report;
    expect(headline).toBe('Paused: 38 of 41 done. The correction hits 6 of those.');
    expect(lists[0]?.first).toMatchObject(
      cancelledIds.map((key) => ({ key: `${key}`, before: { address: newAddress }, after: { address: oldAddress } })),
    );
    expect(choices.map(({ label }) => label)).toEqual([
      'Undo those 6 and go on',
      'Keep what is done, correct only the rest and go on',
      'Set the correction aside. Go on unchanged with the remaining 3',
      'Abort, and keep the 38 done',
    ]);

    for (const { command } of choices.slice(0, 1)) await client.decide(command);
    expect(await client.wait(id)).toMatchObject({ state: 'completed', clean: true, counts: { done: 35, undone: 6 } });
    expect(await shop.orders()).toEqual(
      original.map((order) =>
        order.customer === 'ACME' && order.status === 'open' ? { ...order, address: newAddress } : order,
      ),
    );
    expect(await shop.writes()).toEqual([...range(1, 38), ...[...cancelledIds].reverse(), 39, 40, 41]);
    expect((await client.journal(id, '3')).map(({ event }) => event)).toEqual([
      'intent',
      'done',
      'corrected',
      'intent',
      'undone',
    ]);
    const found = await client.journalPage(id, { search: 'Undone', after: '3.999' });
    expect(found).toMatchObject({ lines: cancelledIds.slice(1).map((key) => ({ key: `${key}` })), next: null });
    expect((await client.itemPage(id, { state: 'undone', skip: 4 })).items.map(({ key }) => key)).toEqual(['29', '36']);
    const events = await client.events(id);
    expect(events.map(({ number, status }) => `${number} ${status.state}`)).toEqual([
      '1 selecting',
      '2 awaiting_approval',
      '3 running',
      '4 pausing',
      '5 paused',
      '6 running',
      '7 completed',
    ]);
    expect(await client.stats()).toMatchObject({ runs: 1, interrupted: 1, writtenAfterStop: 1 });
  });
});
