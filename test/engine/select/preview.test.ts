import pg from 'pg';
import { describe, expect, test, vi } from 'vitest';
import type { RunView } from '../../../src/client.js';
import type { Job } from '../../../src/domain/run/job.js';
import type { Scalar } from '../../../src/domain/value.js';
import { type Dialect, dialects, useProject } from '../../support/project.js';

const schemas: Record<Dialect, string> = {
  sqlite: `create table things (id integer primary key, owner integer references owners, amount int, data blob,
      needed text not null default 'x', site text, shelf integer, foreign key (site, shelf) references shelves) strict;
    create table moments (id integer primary key, seen datetime, day date, clock time, note text, paid boolean, price real)`,
  postgres: `create type mood as enum ('calm', 'cross'); create domain required as text not null;
    create table things (id integer primary key, owner integer references owners, amount integer, mood mood,
      price numeric(4, 2), code varchar(3), codes varchar(3)[], data jsonb, day date, note text, named required default 'x',
      needed text not null default 'x', site text, shelf integer, foreign key (site, shelf) references shelves);
    create table moments (id integer primary key, seen timestamptz, day date, clock time, note text, paid boolean,
      price numeric(6, 2), span tstzrange)`,
};

/** A field, a value that fits, one that does not, and what the preview says of that. */
type Case = [field: string, good: Scalar, bad: Scalar, reason: RegExp];
const everywhere: Case[] = [
  ['owner', 2, 9, /^owner: no row of owners has id = 9$/],
  ['shelf', 2, 3, /^site, shelf: no row of shelves has site, number = 'a', 3$/],
  ['needed', 'y', null, /cannot be null/],
  ['amount', 5, 'five', /holds numbers/],
  ['amount', 5, '99999999999999999999', /^amount: .*out of range/],
];
const cases: Record<Dialect, Case[]> = {
  sqlite: [...everywhere, ['data', '\\x00', 'text', /^data: 'text' cannot be stored in a column of type BLOB/i]],
  postgres: [
    ...everywhere,
    ['mood', 'calm', 'glad', /^mood: invalid input value for enum mood: "glad"/],
    ['price', 99.99, 99.999, /^price: numeric field overflow/],
    ['code', 'abc', 'abcd', /^code: value too long/],
    ['codes', '{abc}', '{abcd}', /^codes: value too long/],
    ['data', '{}', '{', /^data: invalid input syntax for type json/],
    ['day', '2026-02-28', '2026-02-30', /^day: .*out of range/],
    ['note', "it's $$", 'a\0b', /^note: invalid byte sequence/],
    ['named', 'y', null, /cannot be null/],
  ],
};

describe.each(dialects)('the preview on %s', (target) => {
  const project = useProject({ target, ledger: 'sqlite', orders: 2500 });
  const jobOn = (table: string, set: Record<string, Scalar>): Job => ({
    select: { from: `shop.${table}`, all: true },
    update: { set },
  });
  const column = async (table: string, field: string) =>
    (await project.shop.query(`select cast(${field} as text) as cell from ${table} order by id`)).map(
      ({ cell }) => cell,
    );
  const approve = async ({ id, awaiting }: RunView) => {
    await project.client.approve(id, { digest: awaiting?.digest });
    return project.client.wait(id);
  };
  const setUp = () =>
    project.shop.exec(`
      ${['things', 'moments', 'owners', 'shelves'].map((table) => `drop table if exists ${table};`).join('')}
      ${target === 'postgres' ? 'drop type if exists mood; drop domain if exists required;' : ''}
      create table owners (id integer primary key); insert into owners values (1), (2);
      create table shelves (site text, number integer, primary key (site, number));
      insert into shelves values ('a', 1), ('a', 2), ('b', 3);
      ${schemas[target]};
      insert into things (id, owner, site, shelf) values (1, 1, 'a', 1), (2, 1, 'a', 1);
      insert into moments (id) values (1), (2), (3)`);

  test('fails what cannot be stored, while another transaction holds the rows', async () => {
    await setUp();
    const other = await project.shop.session();
    await other.exec('begin; update things set owner = 2; update owners set id = id');
    try {
      for (const [field, good, bad, reason] of cases[target]) {
        const value = '{% if id == 1 %}{{ params.good }}{% else %}{{ params.bad }}{% endif %}';
        const job = { ...jobOn('things', { [field]: bad === null ? null : value }), params: { good, bad } };
        const { counts, report } = await project.client.run(job, { dryRun: true });
        expect([field, counts.pending, counts.failed]).toEqual(bad === null ? [field, 0, 2] : [field, 1, 1]);
        expect(report.lists.at(-1)?.first.at(-1)).toMatchObject({ key: '2', reason: expect.stringMatching(reason) });
      }
    } finally {
      await other.close();
    }
  });

  test('writes only what passed, and the rest on a retry once the parent is there', async () => {
    await setUp();
    const previewed = await project.client.run(jobOn('things', { owner: '{{ id | plus: 1 }}' }), {
      id: project.newId(),
    });
    expect(previewed.report.choices[0]?.label).toBe('Change 1 row');
    const ended = await approve(previewed);
    expect(ended).toMatchObject({ state: 'completed', clean: false, counts: { done: 1, failed: 1 } });
    expect(await column('things', 'owner')).toEqual(['2', '1']);

    await project.shop.exec('insert into owners values (3)');
    await project.client.retry(ended.id);
    expect(await project.client.wait(ended.id)).toMatchObject({ clean: true });
    expect(await column('things', 'owner')).toEqual(['2', '3']);
  });

  test('fails the same in the impact of a correction', async () => {
    await setUp();
    const { id } = await project.client.run(jobOn('things', { owner: 2 }), { id: project.newId(), yes: true });
    const proposed = await project.client.amend(id, { set: { owner: '{{ id | times: id }}' } });
    expect(proposed.proposal?.impact.redo).toBe(1);
    expect((await project.client.itemPage(id, { change: 'fail' })).items).toMatchObject([
      { key: '2', reason: 'owner: no row of owners has id = 4' },
    ]);
    expect(await project.accept(proposed)).toMatchObject({ clean: false });
    expect(await column('things', 'owner')).toEqual(['1', '2']);
  });

  test('counts the rows that hold the value already apart, however it is spelled', async () => {
    await setUp();
    const seen = '2026-01-02T03:04:05+02:00';
    await project.shop.exec(`update moments set paid = true, price = 12, seen = '${seen}' where id < 3`);
    const job = jobOn('moments', { paid: 'true', price: '12.0', seen });
    const previewed = await project.client.run(job, { id: project.newId() });
    expect(previewed.preview).toMatchObject({ count: 3, alreadySet: 2, toChange: 1 });
    expect(previewed.report.headline).toMatch(/^Ready to change 1 row in \S+\. 2 more already hold these values\./);
    expect(previewed.report.choices[0]?.label).toBe('Change 1 row');
    expect(await approve(previewed)).toMatchObject({ clean: true, counts: { done: 1, unchanged: 2 } });
  });

  test('resolves words for the time once, for the run and its corrections', async () => {
    await setUp();
    const set = { seen: 'now()', day: 'Tomorrow', clock: 'now', note: 'now {{ run.startedAt }}' };
    const job = { ...jobOn('moments', set), select: { from: 'shop.moments', where: 'id < 3' } };
    const previewed = await project.client.run(job, { id: project.newId() });
    const shown = previewed.report.lists[0]?.first[0]?.after ?? {};
    const startedAt = String(shown.note).slice('now '.length);
    expect(Date.now() - Date.parse(startedAt)).toBeLessThan(600_000);
    const time = target === 'sqlite' ? startedAt.slice(11, 19) : `${startedAt.slice(11, 23)}+00`;
    const day = new Date(Date.parse(startedAt) + 86_400_000).toISOString().slice(0, 10);
    expect(shown).toMatchObject({ seen: `${startedAt.slice(0, 10)} ${time}`, day, clock: time });

    const { id } = await approve(previewed);
    const widened = await project.client.amend(id, { include: 'id = 3', set: { seen: 'CURRENT_TIMESTAMP' } });
    expect(widened.proposal?.impact).toMatchObject({ add: 1, redo: 0 });
    await project.accept(widened);
    const same = Object.entries(shown).map(([field, value]) => `${field} = '${value}'`);
    expect(await project.shop.query(`select id from moments where ${same.join(' and ')}`)).toHaveLength(3);
  });

  test.runIf(target === 'postgres')('resolves them inside a range too', async () => {
    await setUp();
    const job = jobOn('moments', { span: '[now,tomorrow 10:00)' });
    expect(await project.client.run(job, { id: project.newId(), yes: true })).toMatchObject({ counts: { done: 3 } });
    expect(new Set(await column('moments', 'span')).size).toBe(1);
  });

  test('refuses arithmetic on a word for the time', async () => {
    await setUp();
    const { report } = await project.client.run(jobOn('moments', { day: 'today + 1' }), { dryRun: true });
    expect(report.lists).toMatchObject([{ title: 'Failed', total: 3 }]);
    expect(report.lists[0]?.first[0]?.reason).toMatch(/nothing can be added to today/);
  });

  test.runIf(target === 'postgres')('takes no parent for missing that row security hides', async () => {
    await setUp();
    await project.shop.exec(`create role previewer login; grant select, update on things, owners to previewer;
      alter table owners enable row level security`);
    const url = new URL(project.shop.location);
    url.username = 'previewer';
    project.configure({ shop: { url: url.href } });
    const { counts } = await project.client.run(jobOn('things', { owner: 2, shelf: 2 }), { dryRun: true });
    expect(counts).toMatchObject({ pending: 2, failed: 0 });
  });

  test.runIf(target === 'postgres')('needs no query for each row, even if each fails', async () => {
    await project.shop.exec(`alter table orders alter note type varchar(3),
      add foreign key (customer_id) references customers`);
    const queries = vi.spyOn(pg.Client.prototype, 'query');
    const set = { note: '{{ id }}', customer_id: '{{ id }}' };
    const { counts } = await project.client.run(jobOn('orders', set), { dryRun: true });
    const sent = queries.mock.calls.length;
    queries.mockRestore();
    expect(counts).toMatchObject({ pending: 3, failed: 2501 });
    expect(sent).toBeLessThan(100);
  });
});
