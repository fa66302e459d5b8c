import { describe, expect, it } from 'vitest';
import type { RunView } from '../../../src/client.js';
import type { Job } from '../../../src/domain/run/job.js';
import { createProject, dialects, range, useProject } from '../../support/project.js';

const noting: Job = { select: { from: 'shop.orders', where: "customer = 'ACME'" }, update: { set: { note: 'x' } } };
const blockedBy = (column: string) => ({ state: 'blocked', clean: false, cause: expect.stringContaining(column) });

describe.each(dialects)('a column that is renamed on %s', (target) => {
  const project = useProject({ target, orders: 3 });
  const rename = (from: string, to: string, table = 'orders') =>
    project.shop.exec(`alter table ${table} rename column ${from} to ${to}`);
  const resumed = async ({ id }: RunView) => project.client.wait((await project.client.resume(id)).id);
  const finish = () => project.client.run(noting, { id: project.newId(), yes: true });

  it('blocks an undo and a redo until it is back', async () => {
    const { client, shop } = project;
    const { id } = await finish();
    await rename('note', 'away');
    const proposal = await client.amend(id, { set: { note: 'y' } });
    expect(proposal.report.facts).toContainEqual(expect.stringContaining('could not be checked'));
    const redoing = await project.accept(proposal);
    expect(redoing).toMatchObject({ ...blockedBy('no column "note"'), counts: { done: 3, conflict: 0 } });
    await rename('away', 'note');
    expect(await resumed(redoing)).toMatchObject({ clean: true });

    await rename('note', 'away');
    const undoing = await client.undo(id, { yes: true });
    expect(undoing).toMatchObject({ ...blockedBy('no column "note"'), counts: { done: 3, undone: 0 } });
    expect(await shop.ids("away = 'y'")).toEqual(range(1, 3));
    await rename('away', 'note');
    expect(await resumed(undoing)).toMatchObject({ clean: true, counts: { undone: 3 } });
    expect(await shop.ids('note is not null')).toEqual([]);
  });

  it.each([
    ['the filter', 'id = 3 and region is null', 'x'],
    ['a template', 'id = 3', "{{ region | default: 'x' }}"],
  ])('does not hide drift from %s', async (_, where, note) => {
    const { client, shop } = project;
    const job = { select: { from: 'shop.orders', where }, update: { set: { note } } };
    const { id, awaiting } = await client.run(job, { id: project.newId() });
    await shop.exec("update orders set region = 'west'");
    await rename('region', 'away');
    await client.approve(id, { digest: awaiting?.digest ?? '' });
    const blocked = await client.wait(id);
    expect(blocked).toMatchObject(blockedBy('no column "region"'));
    await rename('away', 'region');
    expect(await resumed(blocked)).toMatchObject({ state: 'completed', counts: { skipped: 1 } });
    expect(await shop.ids('note is not null')).toEqual([]);
  });

  it.each([
    ['orders', 'address'],
    ['customers', 'tier'],
  ])('is not frozen as null in %s when a correction adds rows', async (table, column) => {
    const { client, shop } = project;
    const job: Job = {
      select: {
        from: 'shop.orders',
        where: 'id = 1',
        with: { buyer: { from: 'shop.customers', match: { id: 'customer_id' } } },
      },
      update: { set: { note: '{{ address }}, {{ buyer.tier }}' } },
    };
    const { id } = await client.run(job, { id: project.newId(), yes: true });
    await rename(column, 'away', table);
    const blocked = await client.amend(id, { include: 'id = 2' });
    expect(blocked).toMatchObject(blockedBy(`${table} has no column "${column}"`));
    await rename('away', column, table);
    expect(await project.accept(await resumed(blocked))).toMatchObject({ clean: true });
    expect(await shop.ids("note = '1 Old Street, plain'")).toEqual([2]);
  });

  it('does not hold up a run that never used it', async () => {
    const { id } = await finish();
    await rename('region', 'away');
    expect(await project.client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 3 } });
    expect(await project.shop.ids('note is not null')).toEqual([]);
  });
});

it('leaves a write in doubt open until its column is back', async () => {
  const own = await createProject({
    orders: 2,
    worker: false,
    config: { timing: { heartbeatTimeout: '1s' } },
  });
  const worker = await own.spawnWorker();
  const hold = own.hold(2, 'committed');
  const id = await own.start(noting);
  await hold.reached();
  await worker.kill();
  await own.shop.exec('alter table orders rename column note to away');
  await own.startWorker();
  expect(await own.client.wait(id)).toMatchObject({ ...blockedBy('no column "note"'), counts: { started: 1 } });
  await own.shop.exec('alter table orders rename column away to note');
  await own.client.resume(id);
  expect(await own.client.wait(id)).toMatchObject({ clean: true, counts: { done: 2 } });
  expect(await own.shop.writes()).toEqual([1, 2]);
});
