import { describe, expect, it } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { hasPostgres } from '../../support/postgres.js';
import { useProject } from '../../support/project.js';
import { onTables } from './tables.js';

const deleting = (cascade: boolean): Job => ({ select: { from: 'shop.owners', all: true }, delete: { cascade } });

/** Returns what the preview counted. */
async function deleteAndUndo({ create, run, undo, dump }: ReturnType<typeof onTables>, sql: string) {
  const original = await create(sql);
  const { id, clean, preview } = await run(deleting(true));
  expect(clean).toBe(true);
  expect(await undo(id)).toMatchObject({ clean: true });
  expect(await dump()).toEqual(original);
  return preview?.referrers?.map(({ fate, rows, table }) => `${fate} ${rows} ${table}`).sort();
}

describe('foreign keys on SQLite', () => {
  const project = useProject({ target: 'sqlite', orders: 1 });
  const tables = onTables(project);
  const { create, run, preview, undo, reasons, column } = tables;

  it('are followed to numbers kept as text, and to rows without a key that refer twice', async () => {
    const counts = await deleteAndUndo(
      tables,
      `create table owners (id KEY);
      create table pets (id KEY, owner references owners on delete cascade);
      create table tags (owner integer references owners, code text unique);
      create table walks (owner integer references owners, pet integer references pets);
      insert into owners values (1); insert into pets values (5, '1'), (6, 1);
      insert into tags values (1, null), (1, 'a'), (1, null); insert into walks values (1, 5), (null, 5), (1, 6)`,
    );
    expect(counts).toEqual(['delete 2 pets', 'delete 3 tags', 'delete 3 walks']);
  });

  it('are not cleared where the database would pass that on', async () => {
    await create(`create table owners (id KEY);
      create table cards (id KEY, owner integer unique references owners on delete set null);
      create table stamps (id KEY, owner integer references cards (owner) on update set null);
      insert into owners values (1); insert into cards values (1, 1); insert into stamps values (1, 1)`);
    const { id } = await preview(deleting(true));
    expect(await reasons(id, 'failed')).toEqual({ 1: expect.stringContaining('to which stamps refers in turn') });
  });

  it('are set back only while they are writable, and an undo says what a trigger kept', async () => {
    await create(`create table owners (id KEY);
      create table pets (id KEY, owner integer references owners, seen integer);
      create table cards (id KEY, holder integer references owners on delete set null);
      insert into owners values (1); insert into pets values (1, 1, 0); insert into cards values (1, 1);
      create trigger born after insert on pets begin update pets set seen = 7; end;
      create trigger fed after update on pets begin update pets set seen = 7; end`);
    const { id } = await run(deleting(true));
    project.configure({ shop: { writable: [], allow: ['delete'] } });
    expect(await undo(id)).toMatchObject({ state: 'blocked', live: 1 });
    expect(await column('holder from cards')).toEqual([null]);

    project.configure({ shop: { writable: ['holder'], allow: ['delete'] } });
    await project.client.resume(id);
    await project.client.wait(id);
    expect(await column('holder from cards')).toEqual([1]);
    expect((await project.client.itemPage(id, {})).items).toMatchObject([
      { state: 'undone', detail: 'the database kept its own pets.seen in rows that went with it' },
    ]);
    expect((await project.client.audit('shop.pets', 1)).changes.at(-1)?.after).toEqual({ id: 1, owner: 1, seen: 7 });
  });
});

describe.runIf(hasPostgres)('foreign keys on PostgreSQL', () => {
  const project = useProject({ target: 'postgres', ledger: 'sqlite', orders: 1 });
  const tables = onTables(project);

  it('are compared as the key that they refer to, and cleared only in the columns that they name', async () => {
    const counts = await deleteAndUndo(
      tables,
      `create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      create table owners (id char(5) primary key, name text collate blind unique, shop int, pet int, unique (shop, id));
      create table pets (id int, shop int, owner varchar(5) references owners on delete cascade, primary key (shop, id));
      create table tags (id KEY, name text references owners (name) on delete cascade);
      create table cards (shop int, id int, owner char(5), primary key (shop, id),
        foreign key (shop, owner) references owners (shop, id) on delete set null (owner));
      alter table owners alter shop set not null, add foreign key (shop, pet) references pets;
      insert into owners values ('ab', 'ada', 1, null); insert into pets values (1, 1, 'ab'); update owners set pet = 1;
      insert into tags (name) values ('ADA'); insert into cards values (1, 1, 'ab')`,
    );
    expect(counts).toEqual(['delete 1 public.pets', 'delete 1 public.tags', 'set 1 public.cards']);
  });

  it('keep their order in the undo of a concurrent delete', async () => {
    const original = await tables.create(`create table owners (id int primary key, boss int references owners);
      insert into owners select id, nullif(id - 1, 0) from generate_series(1, 5) as id`);
    const { id, clean } = await tables.run({ ...deleting(false), pace: { concurrency: 4 } });
    expect(clean).toBe(true);
    expect(await tables.undo(id)).toMatchObject({ clean: true });
    expect(await tables.dump()).toEqual(original);
  });

  it('need only be readable for a delete that does not cascade', async () => {
    await tables.create(`create table owners (id KEY); create table pets (owner int references owners);
      insert into owners default values; insert into owners default values;
      create role keeper login; grant all on owners to keeper; grant select on pets to keeper`);
    project.configure({ shop: { url: project.shop.location.replace('postgres@', 'keeper@') } });
    const previewed = await tables.preview(deleting(false));
    await project.shop.exec('insert into pets values (2)');
    expect(await tables.approve(previewed)).toMatchObject({ counts: { done: 1, failed: 1 } });
    expect(await tables.column('id from owners')).toEqual([2]);
  });
});
