import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { targetKinds, useProject } from '../../support/project.js';
import { onTables } from './tables.js';

const club = `
  create table members (id KEY, name text not null unique, loud text generated always as (upper(name)) stored);
  create table visits (id KEY, member_id integer not null references members (id));
  create table drinks (visit_id integer references visits (id) on delete cascade, name text);
  create table lockers (id KEY, member_id integer references members (id) on delete set null);
  create table friends (a integer references members (id), b integer references members (id), primary key (a, b));
  insert into members (name) values ('ada'), ('bo'), ('cy'), ('di');
  insert into visits (member_id) values (1), (1), (2), (4);
  insert into drinks values (1, 'tea'), (1, 'tea'), (2, null), (4, 'milk');
  insert into lockers (member_id) values (1), (4);
  insert into friends values (1, 2), (1, 1)`;

const deleting = (where: string, spec: Job['delete'] = {}, table = 'members'): Job => ({
  select: { from: `shop.${table}`, where },
  delete: spec,
});

describe.each(targetKinds)('a delete on %s', (target) => {
  const project = useProject({ target, orders: 1 });
  const { create, dump, preview, approve, run, undo, column, reasons } = onTables(project);
  const named = (table: string) => (target === 'postgres' ? `public.${table}` : table);

  it.each([undefined, 10])(
    'takes along what refers to its rows, and undo brings all back (batch %s)',
    async (batch) => {
      const original = await create(club);
      const previewed = await preview({ ...deleting('id <= 3', { cascade: true }), pace: { batch } });
      expect(previewed.report.headline).toMatch(/^Ready to delete 3 rows in \S+members, and 8 rows that refer to them/);
      expect(previewed.preview?.referrers?.map(({ table, fate, rows }) => `${fate} ${rows} ${table}`).sort()).toEqual([
        `delete 2 ${named('friends')}`,
        `delete 3 ${named('drinks')}`,
        `delete 3 ${named('visits')}`,
        `set 1 ${named('lockers')}`,
      ]);
      const { id, ...ended } = await approve(previewed);
      expect(ended).toMatchObject({ clean: true, live: 3 });
      expect(Object.values(await dump()).map((rows) => rows.length)).toEqual([1, 1, 1, 2, 0]);
      expect(await column('member_id from lockers order by id')).toEqual([null, 4]);
      const intent = (await project.client.journal(id, '1')).find(({ event }) => event === 'intent');
      expect(intent).toMatchObject({ before: { id: 1, name: 'ada', loud: 'ADA' }, after: null });
      expect(intent?.related).toContainEqual({
        table: named('visits'),
        key: { id: 2 },
        before: { id: 2, member_id: 1 },
        after: null,
      });

      expect(await undo(id)).toMatchObject({ clean: true, live: 0, counts: { undone: 3 } });
      expect(await dump()).toEqual(original);
    },
  );

  it('fails for a row that is referred to, also where the database would cascade, until that is mended', async () => {
    await create(club);
    const previewed = await preview(deleting('id >= 2', {}, 'visits'));
    expect(previewed.report.facts).toContain(`In the way of a delete: 2 rows of ${named('drinks')}.`);
    await project.shop.exec("insert into drinks values (3, 'late')");
    const { id, clean } = await approve(previewed);
    expect(clean).toBe(false);
    expect(Object.values(await reasons(id, 'failed'))).toEqual(
      Array(3).fill(expect.stringContaining('drinks refers to it')),
    );
    expect(await column('count(*) from drinks')).toEqual([5]);

    await project.shop.exec('delete from drinks');
    await project.client.retry(id);
    expect(await project.client.wait(id)).toMatchObject({ clean: true, counts: { done: 3 } });
    expect(await column('id from visits')).toEqual([1]);
  });

  it('leaves a row that has changed, or gained referrers, since the preview', async () => {
    await create(club);
    const previewed = await preview(deleting('id >= 2', { cascade: true }));
    await project.shop.exec("update members set name = 'cyd' where id = 3; insert into visits (member_id) values (4)");
    const { id } = await approve(previewed);
    expect(await reasons(id, 'skipped')).toEqual({
      3: expect.stringContaining('name was changed'),
      4: `it would now reach 2 rows of ${named('visits')}, and the preview had 1`,
    });
    expect(await column('id from members order by id')).toEqual([1, 3, 4]);
  });

  it('is not undone over a key that is taken again, or a reference that has been set anew', async () => {
    await create(`${club}; delete from friends; insert into members (name) values ('ed')`);
    const { id } = await run(deleting('id <= 3', { cascade: true }));
    const override = target === 'postgres' ? 'overriding system value' : '';
    await project.shop.exec(`update lockers set member_id = 4 where id = 1;
      insert into members (id, name) ${override} values (3, 'new'), (9, 'bo')`);
    const edited = await dump();
    const proposed = await project.client.undo(id);
    expect(await project.accept(proposed)).toMatchObject({ clean: false, live: 3, counts: { conflict: 3 } });
    expect(await reasons(id, 'conflict')).toEqual({
      1: expect.stringContaining('lockers referred to it, but member_id was changed from null to 4'),
      2: expect.stringContaining('another row has its key now'),
      3: 'another row has its key now',
    });
    expect(await dump()).toEqual(edited);
  });

  it.each([undefined, 10])('deletes a tree from its leaves, with no cascade (batch %s)', async (batch) => {
    const original = await create(`create table folders (id KEY, parent integer references folders (id));
      insert into folders (parent) values (null), (1), (2), (null), (3); update folders set parent = 5 where id = 4`);
    const { id, ...ended } = await run({ ...deleting('id > 0', {}, 'folders'), pace: { batch } });
    expect(ended).toMatchObject({ clean: true, counts: { done: 5 } });
    expect(await column('id from folders')).toEqual([]);
    expect(await undo(id)).toMatchObject({ clean: true });
    expect(await dump()).toEqual(original);
  });

  it('never cascades to an item that a person has left out', async () => {
    await create(`create table folders (id KEY, parent integer references folders (id) on delete cascade);
      insert into folders (parent) values (null), (1), (null)`);
    const { id } = await preview(deleting('id > 0', { cascade: true }, 'folders'));
    await project.client.say(id, 'exclude id = 2');
    await approve(await project.accept(await project.client.wait(id)));
    expect(await reasons(id, 'failed')).toEqual({
      1: 'it would take along item 2, which is excluded and so must stay',
    });
    expect(await column('id from folders order by id')).toEqual([1, 2]);
  });

  it('restores rows that refer to each other, and what triggers would have changed', async () => {
    const isMysql = target === 'MariaDB' || target === 'MySQL';
    const each = isMysql ? 'for each row' : '';
    const trigger =
      target === 'postgres'
        ? `alter table people add foreign key (home) references homes (id);
          create or replace function count_home() returns trigger language plpgsql
            as $$ begin update people set homes = homes + 1 where id = new.person; return null; end $$;
          create trigger counting after insert on homes for each row execute function count_home();
          create trigger leaving after delete on homes for each row execute function count_home()`
        : `${isMysql ? 'alter table people add foreign key (home) references homes (id);' : ''}
          create trigger counting after insert on homes ${each} begin update people set homes = homes + 1 where id = new.person; end;
          create trigger leaving after delete on homes ${each} begin ${isMysql ? 'do' : 'select'} 1; end`;
    const original = await create(`
      create table people (id KEY, homes integer, home integer ${target === 'sqlite' ? 'references homes (id)' : ''});
      create table homes (id KEY, person integer not null references people (id)); ${trigger};
      insert into people (homes) values (0); insert into homes (person) values (1), (1); update people set home = 2`);
    const previewed = await preview(deleting('id = 1', { cascade: true }, 'people'));
    expect(previewed.preview?.triggers).toEqual([{ table: named('homes'), name: 'leaving' }]);
    const { id } = await approve(previewed);
    expect(await dump()).toEqual({ people: [], homes: [] });
    expect(await undo(id)).toMatchObject({ clean: true });
    expect(await dump()).toEqual(original);
  });

  it('is corrected halfway, and keeps a column that was added after the preview', async () => {
    await create("create table notes (id KEY, text text); insert into notes (text) values (null), (''), ('c'), ('d')");
    const previewed = await preview(deleting('id > 0', {}, 'notes'));
    await project.shop.exec('alter table notes add column later integer; update notes set later = id');
    const hold = project.hold(3);
    const ending = approve(previewed);
    await hold.reached();
    await project.client.say(previewed.id, 'exclude id in (2, 4)');
    hold.release();
    await ending;
    const paused = await project.client.wait(previewed.id);
    expect(await column('id from notes order by id')).toEqual([3, 4]);
    expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 2, undone: 1, excluded: 1 } });
    expect(await project.shop.query('select * from notes order by id')).toEqual([
      { id: 2, text: '', later: 2 },
      { id: 4, text: 'd', later: 4 },
    ]);
  });

  it('is bound by the guards of its connection, in a cascade too', async () => {
    const original = await create(club);
    const job = deleting('id in (2, 4)', { cascade: true });
    for (const [shop, refusal] of [
      [{ readOnly: true, allow: ['delete'] }, 'is readOnly'],
      [{ writable: ['name'] }, '`allow` does not list delete'],
      [{ allow: ['insert'] }, '`allow` does not list delete'],
    ] as const) {
      project.configure({ shop });
      await expect(preview(job)).rejects.toThrow(refusal);
    }
    project.configure({
      shop: { writable: [], allow: ['delete'], tables: ['members', 'visits', 'drinks', 'lockers'] },
    });
    const { id } = await preview(job);
    expect(await reasons(id, 'failed')).toEqual({
      2: expect.stringMatching(/does not list the table (public.)?friends/),
      4: expect.stringContaining('does not list member_id as writable'),
    });
    expect(await dump()).toEqual(original);
  });
});
