import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { targetKinds, useProject } from '../../support/project.js';
import { onTables } from './tables.js';

const stock = `
  create table goods (id KEY, sku text not null unique, name text not null default 'unnamed', held integer);
  create table sales (id KEY, good integer references goods (id) on delete cascade);
  insert into goods (sku, name, held) values ('a', 'Anvil', 5), ('b', 'Bolt', 7)`;
const values = { sku: '{{ sku }}', name: '{{ name }}', held: '{{ held }}' };

describe.each(targetKinds)('an insert on %s', (target) => {
  const project = useProject({ target, orders: 4 });
  const { create, dump, preview, approve, run, undo, column, reasons } = onTables(project);
  const goods = () => column("sku || ' ' || name || ' ' || held from goods order by sku");

  function fromFile(
    insert: Partial<NonNullable<Job['insert']>>,
    text = 'SKU;Name;Held\na;Axe;1\nb;Bolt;7\nc;;2\nd;Drill;3\n',
  ): Job {
    const file = join(project.directory, 'goods.csv');
    writeFileSync(file, text);
    return { select: { file, key: 'sku' }, insert: { into: 'shop.goods', values, ...insert } };
  }

  it.each([undefined, 10])(
    'adds new rows and updates those that exist, and undo reverses both (batch %s)',
    async (batch) => {
      const original = await create(stock);
      const previewed = await preview({ ...fromFile({ onConflict: 'update' }), pace: { batch } });
      expect(previewed.report.headline).toMatch(
        /^Ready to insert 2 rows and change 1 in .* 1 more already holds these values/,
      );
      const { id, ...ended } = await approve(previewed);
      expect(ended).toMatchObject({ clean: true, live: 3, counts: { done: 3, unchanged: 1 } });
      expect(await goods()).toEqual(['a Axe 1', 'b Bolt 7', 'c unnamed 2', 'd Drill 3']);
      const [made] = await column("id from goods where sku = 'd'");
      expect((await project.client.itemPage(id)).items.at(-1)).toMatchObject({
        before: null,
        after: { id: made, sku: 'd' },
      });
      expect(await undo(id)).toMatchObject({ clean: true, live: 0 });
      expect(await dump()).toEqual(original);
    },
  );

  it('fails or skips an item whose key has a row, also one that came after the preview', async () => {
    for (const [onConflict, counts] of [
      [undefined, { failed: 3, done: 1 }],
      ['skip', { unchanged: 3, done: 1 }],
    ] as const) {
      await create(stock);
      const previewed = await preview(fromFile({ onConflict }));
      await project.shop.exec("insert into goods (sku, name, held) values ('c', 'Theirs', 0)");
      expect(await approve(previewed)).toMatchObject({ clean: onConflict === 'skip', counts });
      expect(await goods()).toEqual(['a Anvil 5', 'b Bolt 7', 'c Theirs 0', 'd Drill 3']);
    }
  });

  it('sets other values in a row that exists, and takes a correction for both', async () => {
    const original = await create(stock);
    const { id } = await run(fromFile({ onConflict: 'update', set: { held: '{{ current.held | plus: held }}' } }));
    expect(await goods()).toEqual(['a Anvil 6', 'b Bolt 14', 'c unnamed 2', 'd Drill 3']);
    await project.client.say(id, "set name = 'Tool'");
    expect(await project.accept(await project.client.wait(id))).toMatchObject({ clean: true, live: 4 });
    expect(await goods()).toEqual(['a Tool 6', 'b Tool 14', 'c Tool 2', 'd Tool 3']);
    await undo(id);
    expect(await dump()).toEqual(original);
  });

  it('is undone only for a row that is as it was stored and that nothing refers to', async () => {
    await create(stock);
    const select = { from: 'shop.orders', where: 'id <= 4' };
    const { id } = await run({ select, insert: { into: 'shop.goods', values: { sku: 'n{{ id }}', held: 0 } } });
    await project.shop.exec(`update goods set name = 'Named' where sku = 'n1'; delete from goods where sku = 'n3';
      insert into sales (good) select id from goods where sku = 'n2'`);
    expect(await project.accept(await project.client.undo(id))).toMatchObject({
      clean: false,
      live: 2,
      counts: { undone: 2 },
    });
    expect(await reasons(id, 'conflict')).toEqual({
      1: "name was changed from 'unnamed' to 'Named'",
      2: expect.stringMatching(/^1 row of (public.)?sales refers to it now$/),
    });
    expect(await column("sku from goods where sku like 'n%' order by sku")).toEqual(['n1', 'n2']);
    expect(await column('count(*) from sales')).toEqual([1]);
  });

  it('gives a later run its new rows, and can be made again after its undo', async () => {
    await create(stock);
    const { id } = await run({
      select: { from: 'shop.orders', where: 'id <= 2' },
      insert: { into: 'shop.sales', values: { good: '{{ id }}' } },
    });
    await undo(id, 'id = 1');
    expect(await column('good from sales')).toEqual([2]);
    await project.client.say(id, 'include id in (1, 3)');
    expect(await project.accept(await project.client.wait(id))).toMatchObject({
      live: 2,
      counts: { done: 2, failed: 1 },
    });
    expect(await reasons(id, 'failed')).toEqual({ 3: 'good: no row of goods has id = 3' });
    await run({ select: { run: id }, update: { set: { good: null } } });
    expect(await column('good from sales')).toEqual([null, null]);
  });

  it('refuses by name what it could not do or undo', async () => {
    const original = await create(`${stock}; create table jottings (text text)`);
    const one = (insert: Job['insert']) => preview({ select: { one: true }, insert });
    await expect(one({ into: 'shop.jottings', values: { text: 'x' } })).rejects.toThrow('no primary key');
    await expect(one({ into: 'shop.sales', values: { good: 1 }, onConflict: 'skip' })).rejects.toThrow(
      'give no unique key',
    );
    await expect(one({ into: 'shop.goods', values: { sku: 'x', name: 'y' }, key: 'name' })).rejects.toThrow(
      'insert.key',
    );
    await expect(one({ into: 'shop.goods', values: { skew: 'x' } })).rejects.toThrow('has no field "skew"');
    const twice = await preview({
      select: { from: 'shop.orders', all: true },
      insert: { into: 'shop.goods', values: { sku: 'x' } },
    });
    expect(twice).toMatchObject({ state: 'failed', cause: expect.stringContaining('would both') });
    project.configure({ shop: { writable: ['sku'] } });
    await expect(one({ into: 'shop.goods', values: { sku: 'x' } })).rejects.toThrow('`allow` does not list insert');
    project.configure({ shop: { writable: ['name'], allow: ['insert'] } });
    await expect(preview(fromFile({ onConflict: 'update' }))).rejects.toThrow('does not list held as writable');
    expect(await preview(fromFile({ onConflict: 'skip' }))).toMatchObject({ state: 'awaiting_approval' });
    expect(await dump()).toEqual(original);
  });
});
