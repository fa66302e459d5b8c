import { describe, expect, it } from 'vitest';
import type { Pointing } from '../../src/client.js';
import type { Job } from '../../src/domain/run/job.js';
import { useProject } from '../support/project.js';

describe('pointing', () => {
  const project = useProject();
  const preview = async (job: Job) => (await project.client.run(job, { id: project.newId() })).id;
  const touch = (table: string): Job => ({
    select: { from: `shop.${table}`, all: true },
    update: { set: { mark: 'x' } },
  });

  /** Corrections add up, so this gives the keys that the latest one drops besides. */
  function pointer(id: string): (at: Pointing['at']) => Promise<string[]> {
    const known = new Set<string>();
    return async (at) => {
      await project.client.point(id, { action: 'exclude', at });
      const keys = (await project.client.itemPage(id, { change: 'drop' })).items.map(({ key }) => key);
      return keys.filter((key) => !known.has(key) && known.add(key));
    };
  }

  it('names exactly the value of a cell or of the breakdown', async () => {
    await project.shop.exec(`create table odd (id integer primary key, "a ""b" text, n integer, loose, mark text);
      insert into odd (id, "a ""b", n, loose) values
        (1, null, 1, 1), (2, '(null)', 1, 1), (3, '', 1, 1), (4, 'a' || char(0) || 'b', 1, 1), (5, 'a', '', 1),
        (6, 'a', 9007199254740993, 1), (7, 'a', 9007199254740992, 1), (8, 'a', 1, '007'), (9, 'a', 1, 7),
        (10, 'a', 1, x'00ff'), (11, 'a', 0.30000000000000004, 1), (12, 'a', 0.3, 1), (13, 'a', '', 1)`);
    const id = await preview(touch('odd'));
    const drops = pointer(id);
    const field = 'a "b';
    expect(await drops({ field, value: "'(null)'" })).toEqual(['2']);
    expect(await drops({ field, value: '(null)' })).toEqual(['1']);
    expect(await drops({ field, value: '(empty)' })).toEqual(['3']);
    expect(await drops({ field, key: '4' })).toEqual(['4']);
    expect(await drops({ field: 'n', key: '5' })).toEqual(['5', '13']);
    for (const key of ['6', '11']) expect(await drops({ field: 'n', key })).toEqual([key]);
    for (const key of ['8', '10']) expect(await drops({ field: 'loose', key })).toEqual([key]);

    const { awaiting } = await project.client.status(id);
    await expect(drops({ keys: ['7', '99'] })).rejects.toThrow('no item with the key "99"');
    await expect(drops({ field: 'nope', key: '7' })).rejects.toThrow('no field "nope"');
    await expect(drops({ field: 'nope', key: '7', part: 'after' })).rejects.toThrow('no field "nope"');
    await expect(drops({ field, value: 'b' })).rejects.toThrow('No item has that value');
    expect((await project.client.status(id)).awaiting).toEqual(awaiting);
  });

  it('names exactly the ticked items of a composite key', async () => {
    await project.shop.exec(`create table pairs (a text, b blob, mark text, primary key (a, b));
      insert into pairs (a, b) values ('', x'00'), ('', x'01'), ('it''s, "x"', x'00'), ('it''s, "x"', x'01'), ('z', x'00')`);
    const id = await preview(touch('pairs'));
    const all = (await project.client.itemPage(id)).items.map(({ key }) => key);
    const keys = all.filter((_, index) => [0, 1, 3].includes(index));
    await project.accept(await project.client.point(id, { action: 'only', at: { keys } }));
    expect((await project.client.itemPage(id, { state: 'pending' })).items.map(({ key }) => key)).toEqual(keys);
  });

  it("names a file's keys and values as the run has read them", async () => {
    const csv = 'code,id,day,sum\n007,1,03/04/2026,1.50\n7,2,03/04/2026,2\n07,3,04/03/2026,2\n0007,4,,3.25\n';
    const { id: upload } = await project.client.upload('codes.csv', Buffer.from(csv));
    const update = { target: 'shop.orders', match: { id: 'id' }, set: { note: '{{ code }}' } };
    const drops = pointer(await preview({ select: { upload, key: 'code' }, update }));
    expect(await drops({ keys: ['07'] })).toEqual(['07']);
    expect(await drops({ field: 'sum', key: '007' })).toEqual(['007']);
    expect(await drops({ field: 'day', key: '007' })).toEqual(['7']);
    expect(await drops({ field: 'day', key: '0007' })).toEqual(['0007']);
  });

  it('pauses a run before it searches far for a value', async () => {
    await project.shop.reset(1200);
    await project.shop.exec("update orders set status = 'lost' where id = 1200");
    const hold = project.hold(2);
    const id = await project.start();
    await hold.reached();
    const at = { field: 'status', value: 'lost' };
    const { proposal } = await project.client.point(id, { action: 'exclude', at }, { onStored: () => hold.release() });
    expect(proposal?.impact.drop).toBe(1);
    const { messages } = await project.client.history(id);
    expect(messages.map(({ text }) => text)).toEqual(['pause', "exclude status = 'lost'"]);
  });

  it("picks by the target's previous value where the items are other rows", async () => {
    const id = await preview({
      select: { from: 'shop.orders', where: 'id <= 3' },
      update: { target: 'shop.customers', match: { id: 'id' }, set: { tier: '{{ status }}' } },
    });
    expect(await pointer(id)({ field: 'tier', key: '2', part: 'before' })).toEqual(['2', '3']);
  });
});
