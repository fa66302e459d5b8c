import { describe, expect, it } from 'vitest';
import type { RunView } from '../../../src/client.js';
import { plug, timing, useMailpit } from '../../support/mailing.js';
import { move, ordersWhere, Planned, step, tell } from '../../support/planning.js';
import {
  dialects,
  moveOrders,
  newAddress,
  oldAddress,
  type Project,
  range,
  useProject,
} from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();
const nothing = { undo: 0, redo: 0 };
const labelsOf = ({ report }: RunView) => report.choices.map(({ label }) => label);

/** Makes the database refuse updates whose new row meets the condition, until the returned function is called. */
async function refuse({ shop }: Project, condition: string): Promise<() => Promise<void>> {
  if (shop.dialect === 'postgres') {
    await shop.exec(`alter table orders add constraint rule check (not (${condition})) not valid`);
    return () => shop.exec('alter table orders drop constraint rule');
  }
  await shop.exec(`create trigger rule after update on orders
    when exists (select 1 from orders where id = new.id and ${condition}) begin select raise(abort, 'refused'); end`);
  return () => shop.exec('drop trigger rule');
}

describe.each(dialects)('what stands and what is owed, on %s', (target) => {
  const project = useProject({ target, orders: 8 });
  const finish = (job = moveOrders) => project.client.run(job, { id: project.newId(), yes: true });

  it('counts the rows whose correction was refused, and undoes them', async () => {
    const { client, shop } = project;
    const { id } = await finish();
    await refuse(project, "address = 'Nowhere'");
    const refused = await project.accept(await client.amend(id, { set: { address: 'Nowhere' } }));
    expect(await shop.moved()).toEqual(range(1, 8));
    expect(refused).toMatchObject({ clean: false, live: 8, owed: { undo: 0, redo: 8 }, counts: { failed: 8 } });
    expect(refused.report.headline).toBe('Ended, but NOT clean: 8 are changed; the correction failed for 8.');
    expect(refused.report.lists[0]?.first.map(({ live }) => live)).toEqual(Array(8).fill(true));
    expect(refused.report.facts).toContain('You can correct it again, or undo the 8 changes that stand.');
    const following = { select: { run: id }, update: { set: { note: 'moved' } } };
    expect((await client.run(following, { dryRun: true })).total).toBe(8);

    const proposal = await client.undo(id);
    expect(proposal.report.headline).toMatch(/8 are changed; .* The correction hits 8 items\.$/);
    expect(await project.accept(proposal)).toMatchObject({ clean: true, live: 0, owed: nothing });
    expect(await shop.moved()).toEqual([]);
  });

  it('calls an undo an undo, keeps it through a pause and an abort, and finishes it', async () => {
    const { client, shop } = project;
    const { id } = await finish();
    const hold = project.hold(5);
    const undoing = client.undo(id, { yes: true });
    await hold.reached();
    await client.say(id, 'wait');
    hold.release();
    const owing = { clean: false, live: 5, owed: { undo: 5, redo: 0 } };
    const paused = await undoing;
    expect(paused).toMatchObject(owing);
    expect(paused.report.headline).toBe('Undo paused: 3 undone, 5 still to undo. What should change?');
    expect(labelsOf(paused)).toEqual(['Finish the undo', 'Abort the undo, and leave 5 changed']);

    const aborted = await client.abort(id);
    expect(await shop.moved()).toEqual(range(1, 5));
    expect(aborted).toMatchObject({ ...owing, report: { headline: 'Undo aborted: 3 undone, 5 still to undo.' } });
    expect(labelsOf(aborted)).toEqual(['Finish the undo of the remaining 5']);
    await client.retry(id);
    expect(await client.wait(id)).toMatchObject({ state: 'completed', clean: true, live: 0, owed: nothing });
    expect(await shop.writes()).toEqual([...range(1, 8), ...range(1, 8).reverse()]);
  });

  it('finishes an aborted correction without the work that the abort gave up', async () => {
    const { client, shop } = project;
    const proposal = await project.interruptAt(6, 'exclude id <= 3');
    const { id } = proposal;
    const hold = project.hold(2);
    await client.resume(id, { accept: true, digest: proposal.awaiting?.digest });
    await hold.reached();
    await client.say(id, 'wait');
    hold.release();
    await client.wait(id);
    expect((await client.abort(id)).report.headline).toBe('Aborted: 4 of 8 changed, 2 still to undo.');
    await client.retry(id);
    expect(await client.wait(id)).toMatchObject({ state: 'aborted', live: 2, owed: nothing, counts: { pending: 3 } });
    expect(await shop.moved()).toEqual([4, 5]);
  });

  it('counts a row in conflict as long as some of the change is left in it', async () => {
    const { client, shop } = project;
    const { id } = await finish({ ...moveOrders, update: { set: { address: newAddress, note: 'moved' } } });
    await shop.exec(`update orders set note = 'theirs' where id in (1, 2);
      update orders set address = 'theirs' where id = 2; delete from orders where id = 3`);
    const undone = await client.undo(id, { yes: true });
    expect(undone).toMatchObject({ live: 1, owed: { undo: 1, redo: 0 }, counts: { conflict: 3, undone: 5 } });
    expect(await shop.moved()).toEqual([1]);
  });

  it('leaves a completed run completed when a remark is dismissed', async () => {
    const { client } = project;
    const { id } = await finish();
    await client.say(id, 'nice work');
    expect(labelsOf(await client.wait(id))).toEqual(['Leave it as it is']);
    expect(await client.abort(id)).toMatchObject({ state: 'completed', clean: true, live: 8 });
  });

  it.each([{}, { batch: 3 }])('undoes in the reverse order of the writes, at the pace %j', async (pace) => {
    const { client, shop } = project;
    await shop.exec(`drop table if exists queue; create table queue (id integer primary key, place integer unique);
      insert into queue values (1, 2), (2, 3), (3, 4), (4, 1)`);
    const places = async () => (await shop.query('select place from queue order by id')).map(({ place }) => place);
    const update = { set: { place: '{{ place | minus: 1 }}' } };
    // The last row is written first, since the others need the room that it makes.
    const { id } = await finish({ select: { from: 'shop.queue', all: true }, update, pace });
    await client.retry(id);
    expect(await client.wait(id)).toMatchObject({ clean: true, live: 4 });
    expect(await places()).toEqual([1, 2, 3, 0]);
    expect(await client.undo(id, { yes: true })).toMatchObject({ clean: true, live: 0 });
    expect(await places()).toEqual([2, 3, 4, 1]);
  });
});

describe('what stands of a plan', () => {
  const project = useProject({ orders: 9, config: { timing } });
  const moving = (where: string) => ({ ...move.input, select: ordersWhere(where) });

  it('shows the writes that an undo could not take back', async () => {
    const plan = await Planned.start(project, [step('move', 'bulk', moving('id <= 5'))]);
    await plan.through('plan', 'move');
    await refuse(project, `id <= 2 and address = '${oldAddress}'`);
    await plan.client.stop(plan.id, { undo: true });
    const { steps, clean, report } = await plan.wait();
    expect(await project.shop.moved()).toEqual([1, 2]);
    expect([clean, steps[0]]).toMatchObject([
      false,
      { state: 'partly_undone', traces: [{ done: 2, undone: 3, owed: 2 }] },
    ]);
    expect(report.facts.join('\n')).toContain('2 writes are live; 3 undone; 2 still to undo');
  });

  it.each(['id between 6 and 9', 'id >= 8 and id <= 9'])(
    'is what a later step selects, after an edit to %s',
    async (where) => {
      const out = await startSmtpProxy(mailpit(), { receipts: false });
      plug(project, { out });
      await project.shop.exec(`update orders set address = '${newAddress}' where id = 9`);
      const plan = await Planned.start(project, [step('move', 'bulk', moving('id in (6, 7)')), tell]);
      await plan.through('plan', 'move');
      await plan.client.edit(plan.id, 'move', { input: moving(where) });
      const { steps } = await plan.through('plan', 'move', 'tell');
      const counts = await out.counts();
      expect(range(5, 9).map((order) => counts[plan.to(order)] ?? 0)).toEqual([0, 1, 1, 1, 0]);
      expect(steps.filter(({ struck }) => !struck)).toMatchObject([{ output: { count: 3 } }, { output: { count: 3 } }]);
    },
  );

  it('selects a row once that two runs of the step have changed', async () => {
    const mark = step('mark', 'bulk', { select: { step: 'move' }, update: { set: { note: '{{ address }}' } } });
    const plan = await Planned.start(project, [step('move', 'bulk', moving('id in (6, 7)')), mark]);
    await plan.through('plan', 'move');
    const input = { select: ordersWhere('id in (7, 8)'), update: { set: { address: 'Pier 4' } } };
    await plan.client.edit(plan.id, 'move', { input });
    await plan.through('plan', 'move', 'mark');
    expect((await project.shop.orders()).flatMap(({ note }) => note ?? [])).toEqual([newAddress, 'Pier 4', 'Pier 4']);
  });
});
