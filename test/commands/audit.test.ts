import { describe, expect, it } from 'vitest';
import type { RowKey } from '../../src/client.js';
import { loadConfig } from '../../src/config/index.js';
import type { Job } from '../../src/domain/run/job.js';
import { directly } from '../ledger/ledgers.js';
import { ordersWhere, Planned, step } from '../support/planning.js';
import { dialects, oldAddress, useProject } from '../support/project.js';

describe.each(dialects)('an audit on %s', (target) => {
  const project = useProject({ target, orders: 4 });
  const finish = async (job: Job) => {
    const view = await project.client.run(job, { id: project.newId(), yes: true });
    expect(view.clean).toBe(true);
    return view.id;
  };
  const setting = (where: string, address: string) => ({ select: ordersWhere(where), update: { set: { address } } });
  const noting = (table: string, note: string, key?: string) => ({
    select: { from: table, all: true as const, key },
    update: { set: { note } },
  });
  const notesOf = async (table: string, key: RowKey) =>
    (await project.client.audit(table, key)).changes.map(({ after }) => after?.note);

  // Nothing in it depends on the database.
  it.runIf(target === 'sqlite')(
    'tells who changed a row and who let them, across runs, corrections, undos and plans',
    async () => {
      const { client, shop } = project;
      const { id, awaiting } = await client.run(setting('id <= 2', 'First'), { id: project.newId() });
      expect((await client.audit('shop.orders', 1)).changes).toEqual([]);
      await client.as('ben').approve(id, { digest: awaiting?.digest ?? '' });
      await client.wait(id);
      await client.as('eve').say(id, 'pause');
      await project.accept(await client.as('cem').amend(id, { set: { address: 'Second' } }));
      await client.as('dora').undo(id, { where: 'id = 1', yes: true });
      await finish(setting('id = 1', oldAddress));
      const plan = await Planned.start(project, [step('move', 'bulk', setting('id = 1', 'Third'))]);
      await plan.through('plan', 'move');
      await client.as('finn').plan.stop(plan.id, { undo: true });
      await plan.wait();

      const { changes, warnings } = await client.audit('shop.ORDERS', '1');
      expect(changes.map((one) => [one.kind, one.by, one.approvedBy, one.before?.address, one.after?.address])).toEqual(
        [
          ['write', 'ana', 'ben', oldAddress, 'First'],
          ['redo', 'cem', 'ana', 'First', 'Second'],
          ['undo', 'dora', 'dora', 'Second', oldAddress],
          ['write', 'ana', 'ana', oldAddress, 'Third'],
          ['undo', 'finn', 'finn', 'Third', oldAddress],
        ],
      );
      expect(changes).toHaveLength((await shop.writes()).filter((order) => order === 1).length);
      expect(changes.at(-1)).toMatchObject({ run: `${plan.id}.move.1`, plan: plan.id, item: '1', inDoubt: false });
      expect(warnings).toEqual([]);

      await client.prune({ run: id, force: true });
      expect(await client.audit('shop.orders', 1)).toMatchObject({
        changes: changes.slice(3),
        pruned: [id],
        warnings: [expect.stringContaining('may be missing')],
      });
      expect((await client.audit('shop.customers', 1)).pruned).toEqual([]);
    },
  );

  it('shows a write as in doubt until its outcome is known', async () => {
    const hold = project.hold(3, 'commit');
    const id = await project.start(setting('id = 3', 'Open'));
    await hold.reached();
    expect((await project.client.audit('shop.orders', 3)).changes).toMatchObject([{ run: id, inDoubt: true }]);
    hold.release();
    await project.client.wait(id);
    expect((await project.client.audit('shop.orders', 3)).changes).toMatchObject([{ run: id, inDoubt: false }]);
  });

  it('finds the rows that went with a deleted one, until their run is pruned', async () => {
    const { client, shop } = project;
    await shop.exec(`create table teams (id integer primary key);
      create table members (name text primary key, team_id integer references teams (id));
      create table rooms (id integer primary key, team_id integer references teams (id) on delete set null);
      create table tags (word text, team_id integer references teams (id), note text);
      insert into teams values (1), (2); insert into members values ('Wanda', 1), ('Walt', 1), ('Will', 2);
      insert into rooms values (1, 1); insert into tags values ('a', 1, null), ('b', 1, null)`);
    await finish(noting('shop.tags', 'seen', 'word'));
    const id = await finish({ select: { from: 'shop.teams', where: 'id = 1' }, delete: { cascade: true } });
    await client.as('ben').undo(id, { yes: true });
    const pairsOf = async (table: string, key: RowKey) =>
      (await client.audit(table, key)).changes.map(({ action, by, before, after }) => [action, by, before, after]);
    const goneAndBack = (row: object) => [
      ['delete', 'ana', row, null],
      ['insert', 'ben', null, row],
    ];
    expect(await pairsOf('shop.teams', 1)).toEqual(goneAndBack({ id: 1 }));
    expect(await pairsOf('shop.members', 'Wanda')).toEqual(goneAndBack({ name: 'Wanda', team_id: 1 }));
    expect(await pairsOf('shop.members', 'Will')).toEqual([]);
    expect(await pairsOf('shop.rooms', 1)).toEqual([
      ['update', 'ana', { team_id: 1 }, { team_id: null }],
      ['update', 'ben', { team_id: null }, { team_id: 1 }],
    ]);
    expect((await pairsOf('shop.tags', 'word=a')).slice(1)).toEqual(
      goneAndBack({ word: 'a', team_id: 1, note: 'seen' }),
    );
    expect((await client.audit('shop.rooms', 1)).changes[0]?.note).toMatch(/^together with shop.*teams 1$/);

    await client.prune({ run: id, force: true });
    expect(await client.audit('shop.members', 'Wanda')).toMatchObject({ changes: [], pruned: [id] });
    expect(await directly(loadConfig(project.configFile).ledger(), 'select * from related_rows')).toEqual([]);
  });

  it('keeps apart the rows of an insert that was undone and made again', async () => {
    const { client, shop } = project;
    const key = target === 'sqlite' ? 'integer primary key autoincrement' : 'serial primary key';
    await shop.exec(`create table memos (id ${key}, note text)`);
    const id = await finish({ select: ordersWhere('id = 3'), insert: { into: 'shop.memos', values: { note: 'new' } } });
    await client.undo(id, { yes: true });
    await project.accept(await client.amend(id, { include: 'id = 3' }));
    expect(await shop.query('select id from memos')).toEqual([{ id: 2 }]);
    expect((await client.audit('shop.memos', 1)).changes).toMatchObject([{ action: 'insert' }, { action: 'delete' }]);
    expect((await client.audit('shop.memos', 2)).changes).toMatchObject([{ before: null, after: { id: 2 } }]);
    expect(await client.rowOf(id, '3')).toEqual({ table: expect.stringMatching(/^shop.*memos$/), key: 'id=2' });
  });

  it('takes a key as people type it, also when the row or its table is gone', async () => {
    const { client, shop } = project;
    const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
    await shop.exec(`create table lines (id bigint, sku text, token uuid, size numeric(6, 2), note text,
        primary key (id, sku, token, size));
      insert into lines values (9007199254740993, '007', '${uuid}', 1.5, null), (9007199254740993, '7', '${uuid}', 1.5, null),
        (1, 'a, b', '${uuid}', 2, null)`);
    const id = await finish(noting('shop.lines', '{{ sku }}!'));
    const names = await Promise.all((await client.itemPage(id)).items.map(({ key }) => client.rowOf(id, key)));
    await shop.exec('delete from lines');
    for (const key of [
      `9007199254740993,007,${uuid},1.5`,
      `[9007199254740993, "007", "${uuid.toUpperCase()}", 1.50]`,
      `SKU=007, id=9007199254740993, size=1.500, token={${uuid}}`,
      ['9007199254740993', '007', uuid.replaceAll('-', ''), 1.5],
      { id: '9007199254740993', sku: '007', token: uuid, size: 1.5 },
    ]) {
      expect(await notesOf('shop.lines', key), JSON.stringify(key)).toEqual(['007!']);
    }
    expect(await notesOf('shop.lines', [1, 'a, b', uuid, 2])).toEqual(['a, b!']);
    expect(await notesOf('shop.lines', ['9007199254740992', '007', uuid, 1.5])).toEqual([]);
    await expect(client.audit('shop.lines', 1)).rejects.toThrow('as id=…,sku=…,token=…,size=…');

    await expect(client.audit('shop.orders', [1, 2])).rejects.toThrow('id holds numbers');
    await expect(client.audit('shop.orders', '')).rejects.toThrow("Give the row's key");

    await shop.exec('drop table lines');
    const found = await Promise.all(names.map((name) => notesOf('shop.Lines', name?.key ?? '')));
    expect(found).toEqual([['a, b!'], ['007!'], ['7!']]);
    await expect(client.audit('shop.line', 1)).rejects.toThrow('There is no table');
    project.configure({ shop: { tables: ['orders'] } });
    for (const table of ['shop.lines', 'shop.customers']) {
      await expect(client.audit(table, names[0]?.key ?? '')).rejects.toThrow('does not list the table');
    }
  });

  it('follows a row without a primary key from one key to another, and under another connection', async () => {
    const { client, shop } = project;
    const alias =
      target === 'sqlite' ? { file: './shop.db' } : { url: shop.location.replace('127.0.0.1', 'localhost') };
    project.configure({ connections: { alias: { type: target, ...alias } } });
    await shop.exec(`create table people (mail text, number integer, note text);
      insert into people values ('ana@example.test', 1, null), ('ben@example.test', 2, null)`);
    await finish(noting('shop.people', 'by mail {{ number }}', 'mail'));
    expect(await notesOf('alias.people', 'ben@example.test')).toEqual(['by mail 2']);
    await finish(noting('alias.people', 'by number {{ number }}', 'number'));
    await shop.exec('delete from people');
    expect(await notesOf('shop.people', 'number=1')).toEqual(['by mail 1', 'by number 1']);
    expect(await notesOf('alias.people', { mail: 'ben@example.test' })).toEqual(['by mail 2', 'by number 2']);
    await expect(client.audit('shop.people', 1)).rejects.toThrow('as mail=… or as number=…');
    expect((await client.audit('shop.people', 'number=3')).warnings).toEqual([expect.stringContaining('mail=…')]);
  });
});
