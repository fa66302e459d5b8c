import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { forTest } from '../../connectors/open-effect.js';
import { type Dialect, dialects, useProject } from '../../support/project.js';
import { startRestServer } from '../../support/rest-server.js';

/** A trigger that sets columns of `users` at each update. `old.` names the values before. */
function onUpdate(dialect: Dialect, set: Record<string, string>): string {
  const entries = Object.entries(set);
  if (dialect === 'sqlite') {
    const assignments = entries.map(([column, value]) => `${column} = ${value}`);
    return `create trigger own after update on users begin update users set ${assignments} where id = new.id; end`;
  }
  return `create or replace function own() returns trigger language plpgsql
      as $$ begin ${entries.map(([column, value]) => `new.${column} = ${value};`).join(' ')} return new; end $$;
    create trigger own before update on users for each row execute function own()`;
}

describe.each(dialects)('an undo on %s', (target) => {
  const project = useProject({ target, orders: 1 });
  const create = (trigger: Record<string, string> | null) =>
    project.shop.exec(`drop table if exists users;
      create table users (id integer primary key, role text, name text, version integer);
      insert into users values (1, 'admin', 'Ana', 1), (2, 'admin', 'Ben', 1), (3, 'admin', 'Cem', 1);
      ${trigger ? onUpdate(target, trigger) : ''}`);
  const finish = (set: NonNullable<Job['update']>['set']) =>
    project.client.run(
      { select: { from: 'shop.users', all: true }, update: { set } },
      { id: project.newId(), yes: true },
    );
  const column = async (name: string) =>
    (await project.shop.query(`select * from users order by id`)).map((row) => row[name]);

  it.each(['old.version + 1', '7'])('restores the other columns where a trigger sets one to %s', async (version) => {
    await create({ version });
    const { id } = await finish({ role: 'member', version: 100 });
    const undone = await project.client.undo(id, { yes: true });
    expect(await column('role')).toEqual(['admin', 'admin', 'admin']);
    expect(undone).toMatchObject({ clean: true, live: 0, counts: { undone: 3 } });
    expect(undone.report.facts).toContainEqual(expect.stringContaining('The database kept its own value in version'));
    const [kept] = await column('version');
    expect((await project.client.itemPage(id)).items[0]?.detail).toBe(`the database kept version at ${kept}`);
  });

  it('stays owed while a trigger keeps a value of ours', async () => {
    await create({ role: "'member'" });
    const { id } = await finish({ role: 'member', name: 'Nobody' });
    const undone = await project.client.undo(id, { yes: true });
    expect(await column('name')).toEqual(['Ana', 'Ben', 'Cem']);
    expect(undone).toMatchObject({ clean: false, live: 3, owed: { undo: 3 }, counts: { failed: 3 } });
    await project.shop.exec(target === 'sqlite' ? 'drop trigger own' : 'drop trigger own on users');
    await project.client.retry(id);
    expect(await project.client.wait(id)).toMatchObject({ clean: true, live: 0 });
    expect(await column('role')).toEqual(['admin', 'admin', 'admin']);
  });

  it('leaves alone a newcomer that has the key of a deleted row, and so does a redo', async () => {
    const { client, shop } = project;
    await create(null);
    const { id } = await finish({ role: 'member' });
    await shop.exec(`delete from users where id = 1; insert into users values (1, 'member', 'New', 0);
      update users set name = 'Benjamin' where id = 2`);
    const conflict = [{ key: '1', reason: expect.stringContaining('another row has its key') }];
    const proposal = await client.amend(id, { set: { role: 'owner' } });
    expect((await client.itemPage(id, { change: 'conflict' })).items).toMatchObject(conflict);
    // The row holds our value, and may be ours after all.
    expect(await project.accept(proposal)).toMatchObject({ live: 3, counts: { conflict: 1, done: 2 } });
    expect(await client.undo(id, { yes: true })).toMatchObject({ live: 1, counts: { conflict: 1, undone: 2 } });
    expect((await client.itemPage(id, { state: 'conflict' })).items).toMatchObject(conflict);
    expect(await column('role')).toEqual(['member', 'admin', 'admin']);
  });

  it('does not take a row for a newcomer because our own write changed all its other fields', async () => {
    await create({ name: "old.name || '!'", version: 'old.version + 1' });
    const { id } = await finish({ role: 'member' });
    expect(await project.client.undo(id, { yes: true })).toMatchObject({ clean: true, counts: { undone: 3 } });
    expect(await column('role')).toEqual(['admin', 'admin', 'admin']);
  });
});

describe('an undo on a REST resource', () => {
  const project = useProject({ orders: 1 });

  it('restores what the server does not own, and leaves alone a newcomer and a record that lost its field', async () => {
    const people = ['Ana', 'Ben', 'Cem'].map((name, index) => ({
      id: index + 1,
      name,
      mail: `${name}@`,
      role: null,
      seen: 0,
    }));
    const server = await forTest(startRestServer(people));
    const resources = { things: { path: '/things', pagination: 'link' } };
    project.configure({ connections: { crm: { ...server.connection, resources } } });
    server.hooks.normalise = (record) => ({ ...record, seen: `write ${server.writes.length}` });
    const job = { select: { from: 'crm.things', all: true }, update: { set: { role: 'member', seen: 100 } } };
    const { id } = await project.client.run(job, { id: project.newId(), yes: true });
    server.edit(2, { name: 'New', mail: 'New@' });
    server.edit(3, { role: undefined, rank: 'member' });

    await project.client.undo(id, { yes: true });
    expect(server.writes).toEqual(['1', '2', '3', '1']);
    expect(server.records()[0]).toMatchObject({ role: null });
    expect((await project.client.itemPage(id)).items).toMatchObject([
      { state: 'undone', detail: "the database kept seen at 'write 3'" },
      { state: 'conflict', reason: expect.stringContaining('another row has its key') },
      { state: 'conflict', reason: "role was changed from 'member' to absent" },
    ]);
  });
});
