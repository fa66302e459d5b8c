import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { cancelledIds, moveOrders, newAddress, oldAddress, range, useProject } from '../../support/project.js';

const raise: Job = { ...moveOrders, update: { set: { price: '{{ price | times: 1.1 }}' } } };
const openIds = range(1, 10).filter((id) => !cancelledIds.includes(id));

describe('correcting a run of 10 orders, of which 3 and 8 are cancelled', () => {
  const project = useProject({ orders: 10 });
  const prices = async () => (await project.shop.orders()).map(({ price }) => price);

  it('pauses and asks at a sentence that it cannot read', async () => {
    const paused = await project.interruptAt(5, 'hm, the odd ones look wrong to me');
    expect(paused).toMatchObject({ state: 'paused', proposal: null, awaiting: { kind: 'resume' } });
    expect(paused.report.headline).toBe('Paused: 4 of 10 done. What should change?');
    expect(paused.report.facts.join('\n')).toMatch(/ana wrote: "hm, the odd ones look wrong to me" Not understood/);
    expect(paused.report.lists.map(({ title, total }) => `${title} ${total}`)).toEqual(['Done 4', 'Pending 6']);
    expect(await project.shop.writes()).toEqual(range(1, 4));

    await project.client.resume(paused.id);
    expect(await project.client.wait(paused.id)).toMatchObject({ state: 'completed', clean: true });
    expect(await project.shop.writes()).toEqual(range(1, 10));
  });

  it('narrows: undoes what is done and drops what is pending', async () => {
    const paused = await project.interruptAt(5, "exclude status = 'cancelled'");
    expect(paused.proposal?.impact).toEqual({ undo: 1, redo: 0, drop: 1, add: 0 });
    expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 8, undone: 1, excluded: 1 } });
    expect(await project.shop.writes()).toEqual([1, 2, 3, 4, 3, 5, 6, 7, 9, 10]);
    expect(await project.shop.moved()).toEqual(openIds);
  });

  it('keeps the rows in which the excluded field is null', async () => {
    await project.accept(await project.interruptAt(5, "exclude region = 'north'"));
    expect(await project.shop.moved()).toEqual([2, 3, 5, 6, 8, 9]);
  });

  it('keeps what is done if asked to, and does not bring it up again', async () => {
    const paused = await project.interruptAt(5, "exclude status = 'cancelled'");
    expect(await project.accept(paused, { keepDone: true })).toMatchObject({ clean: true, counts: { excluded: 1 } });
    expect(await project.shop.writes()).toEqual([1, 2, 3, 4, 5, 6, 7, 9, 10]);
    expect((await project.client.amend(paused.id, { exclude: 'id = 1' })).proposal?.impact.undo).toBe(1);
  });

  it('widens to rows outside the filter, and changes a row that it knows only once', async () => {
    const paused = await project.interruptAt(5, 'include id in (2, 11, 12)', raise);
    expect(paused).toMatchObject({ total: 10, proposal: { impact: { undo: 0, redo: 0, drop: 0, add: 2 } } });
    expect(await project.accept(paused)).toMatchObject({ clean: true, total: 12, counts: { done: 12 } });
    expect(await prices()).toEqual([1.1, 2.2, 3.3, 4.4, 5.5, 6.6, 7.7, 8.8, 9.9, 11, 12.1, 13.2, 13, 14]);
    expect(await project.shop.writeCount()).toBe(12);
  });

  it('replaces the filter', async () => {
    const paused = await project.interruptAt(5, 'where id in (4, 5, 14)');
    expect(paused.proposal?.impact).toEqual({ undo: 3, redo: 0, drop: 5, add: 1 });
    await project.accept(paused);
    expect(await project.shop.moved()).toEqual([4, 5, 14]);
  });

  it('works out a changed value from the original, not from its own write', async () => {
    const paused = await project.interruptAt(4, 'set price = {{ price | times: 2 }}', raise);
    expect(paused.proposal?.impact).toEqual({ undo: 0, redo: 3, drop: 0, add: 0 });
    expect(paused.report.lists[0]?.first[0]).toMatchObject({ key: '1', before: { price: 1.1 }, after: { price: 2 } });
    await project.accept(paused);
    expect(await prices()).toEqual([...range(1, 10).map((id) => id * 2), 11, 12, 13, 14]);
    expect(await project.shop.writes()).toEqual([1, 2, 3, ...range(1, 10)]);
  });

  it('restores a field that only a correction has set', async () => {
    const original = await project.shop.orders();
    const { id } = await project.accept(await project.interruptAt(4, "set note = 'moved'"));
    expect(await project.shop.ids(`note = 'moved' and address = '${newAddress}'`)).toEqual(range(1, 10));
    await project.client.undo(id, { yes: true });
    expect(await project.shop.orders()).toEqual(original);
  });

  it('joins corrections that come before an answer, and the latest wins', async () => {
    const first = await project.interruptAt(6, "exclude status = 'cancelled'");
    await project.client.amend(first.id, { exclude: 'id <= 2' });
    const last = await project.client.amend(first.id, { include: 'id in (1, 8)' });
    expect(last.proposal?.impact).toEqual({ undo: 2, redo: 0, drop: 0, add: 0 });
    await expect(project.accept(first)).rejects.toMatchObject({ code: 'stale' });
    await project.accept(last);
    expect(await project.shop.moved()).toEqual([1, ...range(4, 10)]);
  });

  it('takes one correction after another, also in the middle of the last one', async () => {
    const first = await project.interruptAt(6, 'exclude id <= 4', raise);
    const { id } = first;
    const hold = project.hold(2);
    await project.client.resume(id, { accept: true, digest: first.awaiting?.digest });
    await hold.reached();
    await project.client.say(id, 'include id in (2, 4)');
    hold.release();
    const second = await project.client.wait(id);
    expect(second).toMatchObject({ counts: { undone: 2, done: 3 }, proposal: { impact: { add: 1, undo: 0 } } });
    expect(await project.accept(second)).toMatchObject({ clean: true, counts: { done: 8, undone: 2 } });
    expect((await prices()).slice(0, 6)).toEqual([1, 2.2, 3, 4.4, 5.5, 6.6]);
    expect(await project.shop.writes()).toEqual([...range(1, 5), 4, 3, 4, 1, ...range(6, 10)]);
  });

  it('answers a message that arrives during the last item, and one after the end', async () => {
    const hold = project.hold(10, 'committed');
    const id = await project.start();
    await hold.reached();
    await project.client.say(id, 'that should have excluded cancelled orders');
    hold.release();
    const paused = await project.client.wait(id);
    expect(paused).toMatchObject({ state: 'paused', counts: { done: 10 }, proposal: { impact: { undo: 2 } } });
    expect((await project.client.events(id)).map(({ status }) => status.state)).not.toContain('completed');
    await project.accept(paused);

    await project.temporal.workflow.getHandle(id).result();
    expect(await project.client.say(id, 'exclude id = 1')).toMatchObject({ state: 'pausing', clean: false });
    expect(await project.accept(await project.client.wait(id))).toMatchObject({ clean: true, counts: { undone: 3 } });
    expect(await project.shop.moved()).toEqual(openIds.slice(1));
  });

  it('goes on unchanged only when told to set the proposal aside', async () => {
    const { id } = await project.interruptAt(5, 'where id = 14');
    await expect(project.client.resume(id)).rejects.toThrow(/a proposal is open/);
    await project.client.resume(id, { unchanged: true });
    expect(await project.client.wait(id)).toMatchObject({ clean: true, total: 10 });
    expect(await project.shop.writes()).toEqual(range(1, 10));
  });

  it('previews again after a correction that comes before the approval', async () => {
    const { client, shop } = project;
    const first = await client.run(moveOrders, { id: project.newId() });
    const second = await project.accept(await client.amend(first.id, { exclude: "status = 'cancelled'" }));
    expect(second).toMatchObject({ state: 'awaiting_approval', preview: { count: 8 } });
    await expect(client.approve(first.id, { digest: first.awaiting?.digest ?? '' })).rejects.toMatchObject({
      code: 'stale',
    });
    expect(await shop.writes()).toEqual([]);
    await client.approve(first.id, { digest: second.awaiting?.digest ?? '' });
    await client.wait(first.id);
    expect(await shop.writes()).toEqual(openIds);
  });

  it('does not revive by a new value what an abort gave up', async () => {
    const { id } = await project.interruptAt(4, 'stop');
    expect(await project.client.abort(id)).toMatchObject({ state: 'aborted', clean: false, counts: { pending: 7 } });
    const ended = await project.accept(await project.client.amend(id, { set: { address: 'Elsewhere' } }));
    expect(ended).toMatchObject({ state: 'aborted', counts: { done: 3, pending: 7 } });
    expect(await project.shop.ids(`address <> '${oldAddress}'`)).toEqual([1, 2, 3]);
  });

  it('refuses to widen past expect.max', async () => {
    const paused = await project.interruptAt(4, 'include id > 10', { ...moveOrders, expect: { max: 12 } });
    expect(paused).toMatchObject({ state: 'paused', proposal: null, total: 10 });
    expect(paused.report.facts.join()).toContain('expect.max is 12, but the selection has 14 items');
  });

  it.each([
    ['one that the run has', 'id = 3', /items 1 and 3 would both change one row/],
    ['another new one', 'id in (11, 12)', /items 11 and 12 would both change one row/],
  ])('refuses to add an item that changes the same row as %s', async (_, include, complaint) => {
    const job: Job = {
      select: { from: 'shop.orders', where: 'id <= 2' },
      update: { target: 'shop.customers', match: { id: 'customer_id' }, set: { address: '{{ current.address }}!' } },
    };
    const { id } = await project.client.run(job, { id: project.newId(), yes: true });
    const paused = await project.client.amend(id, { include });
    expect(paused.proposal).toBeNull();
    expect(paused.report.facts.join()).toMatch(complaint);
  });
});
