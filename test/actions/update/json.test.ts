import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { describeItem } from '../../../src/surfaces/present/items.js';
import { forTest } from '../../connectors/open-effect.js';
import { connectMysql, createMysqlDatabase, flavours } from '../../support/mysql.js';
import { dialects, useProject } from '../../support/project.js';
import { startJsonServer } from '../../support/rest-server.js';

// Spelled as jsonb prints it.
const settings = (theme: string, beta = false): string =>
  `{"n": 12345678901234567890.10, "ui": {"theme": "${theme}"}, "beta": ${beta}}`;
const darken: Job = {
  select: { from: 'shop.users', where: "settings.ui.theme = 'light'" },
  update: { set: { 'settings.ui.theme': 'dark' } },
};

describe.each(dialects)('JSON paths on %s', (target) => {
  const project = useProject({ target, orders: 1 });
  const run = (job: Job | string) => project.client.run(job, { id: project.newId(), yes: true });
  const undo = (id: string) => project.client.undo(id, { yes: true });
  const stored = async (column = 'settings') =>
    (await project.shop.query(`select cast(${column} as text) as value from users order by id`)).map(
      ({ value }) => value,
    );
  const original = [settings('light'), settings('light', true), settings('light'), settings('sepia'), null];

  beforeEach(async () => {
    const rows = original.map((json, index) => `(${index + 1}, ${json && `'${json}'`})`);
    await project.shop.exec(`drop table if exists users;
      create table users (id integer primary key, settings ${target === 'sqlite' ? 'text' : 'jsonb'});
      insert into users values ${rows}`);
  });

  it('are selected by, corrected, shown and undone, within `writable`', async () => {
    const { client } = project;
    project.configure({ shop: { writable: ['settings'] } });
    const paused = await project.interruptAt(
      3,
      async (id) => {
        await client.say(id, 'exclude settings.beta or settings.bta');
        await client.say(id, "set settings.ui.theme = 'blue'");
      },
      darken,
    );
    expect(paused.proposal?.impact).toMatchObject({ undo: 1, redo: 1 });
    expect(paused.report.facts).toContain(
      'Warning: No item has settings.bta, so it reads as null. Did you mean settings.beta?',
    );
    expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 2, undone: 1 } });
    expect(await stored()).toEqual(original.with(0, settings('blue')).with(2, settings('blue')));

    const { items, fields } = await client.itemPage(paused.id, { state: 'done' });
    expect(fields).toEqual(['settings']);
    expect(items.map(describeItem)).toEqual(Array(2).fill("settings.ui.theme: 'light' -> 'blue'"));
    expect((await client.journal(paused.id, '3')).flatMap(({ paths }) => paths?.settings ?? [])).toEqual([
      { path: 'settings.ui.theme', before: "'light'", after: "'blue'" },
    ]);
    await undo(paused.id);
    expect(await stored()).toEqual(original);

    project.configure({ shop: { writable: ['note'] } });
    await expect(run(darken)).rejects.toThrow('does not list settings as writable');
  });

  it("spare someone's edit of another key, in a correction and in an undo", async () => {
    const { client, shop } = project;
    const edit = (id: number, json: string) => shop.exec(`update users set settings = '${json}' where id = ${id}`);
    const parsed = async () => (await stored()).slice(0, 3).map((json) => JSON.parse(String(json)));
    for (const id of [1, 2, 3]) await edit(id, '{"a": 1, "ui": {"theme": "light"}}');
    const job = { ...darken, update: { set: { 'settings.ui.theme': 'dark', 'settings.a': '{{ absent }}' } } };
    const { id } = await run(job);
    await edit(1, '{"ui": {"font": 12, "theme": "dark"}}');
    await edit(2, '{"ui": {"theme": "pink"}}');
    await edit(3, '{"b": "theirs", "ui": {"theme": "dark"}}');

    await client.amend(id, { set: { 'settings.b': 'ours' } });
    const proposed = await client.wait(id);
    expect(proposed.report.facts).toContainEqual(expect.stringContaining('Someone else has changed 2 of these rows'));
    expect(await project.accept(proposed)).toMatchObject({ live: 3, counts: { done: 1, conflict: 2 } });
    expect(await parsed()).toEqual([
      { b: 'ours', ui: { font: 12, theme: 'dark' } },
      { ui: { theme: 'pink' } },
      { b: 'theirs', ui: { theme: 'dark' } },
    ]);

    // Setting one of our keys back is an edit that a correction must not overwrite, and that an undo agrees with.
    await edit(1, '{"b": "ours", "ui": {"font": 14, "theme": "light"}}');
    await client.amend(id, { set: { 'settings.b': 'again' } });
    expect(await project.accept(await client.wait(id))).toMatchObject({ counts: { conflict: 3 } });
    expect(await undo(id)).toMatchObject({ live: 1, counts: { undone: 2, conflict: 1 } });
    expect(await parsed()).toEqual([
      { a: 1, ui: { font: 14, theme: 'light' } },
      { ui: { theme: 'pink' } },
      { a: 1, b: 'theirs', ui: { theme: 'light' } },
    ]);
    expect((await client.itemPage(id, { state: 'conflict' })).items).toMatchObject([
      { key: '2', reason: "settings.ui.theme was changed from 'dark' to 'pink'" },
    ]);
  });

  if (target === 'postgres') {
    it('keep the text of json, and edit arrays', async () => {
      await project.shop.exec(`alter table users add doc json, add tags text[];
        update users set doc = '{ "b":1e2,  "a":"\\u00e9" }', tags = array['old', 'a "b"', null] where id < 3;
        update users set tags = tags || 'vip'::text where id = 2`);
      const before = [await stored('doc'), await stored('tags')];
      const { id } = await run({
        select: { from: 'shop.users', where: "tags contains 'old' and tags not contains 'vip'" },
        update: { set: { 'doc.c': '{{ tags[1] }}', tags: '{{ tags | array_remove: "old" | array_add: "{x, y}" }}' } },
      });
      expect(await project.shop.query('select doc::text, tags from users where id < 3 order by id')).toEqual([
        { doc: '{ "b":1e2,  "a":"\\u00e9",  "c":"a \\"b\\"" }', tags: ['a "b"', null, '{x, y}'] },
        { doc: before[0]?.[1], tags: ['old', 'a "b"', null, 'vip'] },
      ]);
      await undo(id);
      expect([await stored('doc'), await stored('tags')]).toEqual(before);
    });
    return;
  }

  it('fail a row that is not JSON by name, and warn of a path that no row has', async () => {
    const { client, shop } = project;
    await shop.exec("update users set settings = '{theme: light' where id = 4");
    const select = { from: 'shop.users', where: 'settings.ui.them is null and id > 2' };
    const { id, preview } = await run({ select, update: { set: { settings: '{}' } } });
    expect(preview?.warnings).toEqual([
      'No row has settings.ui.them, so it reads as null. Did you mean settings.ui.theme?',
    ]);
    expect((await client.itemPage(id, { state: 'failed' })).items).toMatchObject([
      { key: '4', reason: "the filter cannot tell, as settings is not JSON: it holds '{theme: light'" },
    ]);
    expect((await stored()).slice(2)).toEqual(['{}', '{theme: light', '{}']);

    const typo = await client.run({ ...darken, update: { set: { 'settings.ui.Theme': 'x' } } }, { dryRun: true });
    expect(typo.preview?.warnings).toEqual([
      'The job sets settings.ui.Theme, which the first rows lack. Did you mean settings.ui.theme?',
    ]);

    const grouped = { select: { ...select, groupBy: 'id' }, update: { target: 'shop.users', set: { settings: null } } };
    expect(await run(grouped)).toMatchObject({ state: 'failed', cause: expect.stringContaining('about the row 4') });
  });

  it.each(flavours)('lose no digit on %s', async (flavour) => {
    const url = await createMysqlDatabase(flavour);
    const erp = await connectMysql(url);
    onTestFinished(erp.end);
    await erp.query(`create table users (id int primary key, settings json);
      insert into users values (1, json_object('n', 18446744073709551615)), (2, json_object('n', 12345678901234567890.12))`);
    const read = async () => (await erp.query('select settings from users order by id')).map((row) => row.settings);
    const before = await read();
    project.configure({ connections: { erp: { type: 'mysql', url } } });
    const { id } = await run({
      select: { from: 'erp.users', where: 'settings.n > 1' },
      update: { set: { 'settings.x': 1 } },
    });
    const [first, second] = ['{"n": 18446744073709551615, "x": 1}', '{"n": 12345678901234567890.12, "x": 1}'];
    if (flavour === 'MySQL') {
      const failed = [{ key: '2', reason: 'the database would round the number 12345678901234567890.12 in settings' }];
      expect((await project.client.itemPage(id, { state: 'failed' })).items).toMatchObject(failed);
      await project.client.retry(id);
      await project.client.wait(id);
      expect((await project.client.itemPage(id, { state: 'failed' })).items).toMatchObject(failed);
    }
    expect(await read()).toEqual([first, flavour === 'MySQL' ? before[1] : second]);
    await undo(id);
    expect(await read()).toEqual(before);
  });

  it('lead from a JSON file into a REST record', async () => {
    const contacts = [
      { id: 1, prefs: { mail: { weekly: true }, tags: ['a'] } },
      { id: 2, prefs: {} },
      { id: 3, prefs: {} },
    ];
    const server = await forTest(startJsonServer({ contacts }));
    project.configure({
      connections: {
        crm: { type: 'http', url: server.url, resources: { contacts: { path: '/contacts', pagination: 'none' } } },
      },
    });
    const wishes = [1, 2, 3].map((id) => ({ id, wish: { tag: `t${id}`, urgent: id < 3 } }));
    writeFileSync(join(project.directory, 'wishes.json'), JSON.stringify(wishes));
    writeFileSync(
      join(project.directory, 'job.yaml'),
      `select: { file: wishes.json, key: id, where: wish.urgent }
update:
  target: crm.contacts
  set: { prefs.mail.rate: 1.50, prefs.tags: "{{ current.prefs.tags | array_add: wish.tag }}" }`,
    );
    const { id, clean } = await run(join(project.directory, 'job.yaml'));
    expect([clean, server.data().contacts]).toEqual([
      true,
      [
        { id: 1, prefs: { mail: { weekly: true, rate: 1.5 }, tags: ['a', 't1'] } },
        { id: 2, prefs: { mail: { rate: 1.5 }, tags: ['t2'] } },
        contacts[2],
      ],
    ]);
    await undo(id);
    expect(server.data().contacts).toEqual(contacts);
  });
});
