import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { type Dialect, dialects, useProject } from '../../support/project.js';

const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';

/** A column, what it holds, and how a file spells that. */
const spellings: Record<Dialect, [type: string, stored: string, inFile: string][]> = {
  sqlite: [
    ['text collate nocase', 'ana@example.test', 'ANA@Example.test'],
    ['text collate rtrim', 'ab  ', 'ab'],
    ['integer', '7', '007'],
    ['real', '7.5', '07.50'],
    ['date', '2026-12-31', '31.12.2026'],
  ],
  postgres: [
    ['uuid', uuid, uuid.toUpperCase()],
    ['uuid', uuid, `{${uuid.replaceAll('-', '')}}`],
    ['citext', 'ana@example.test', 'ANA@Example.test'],
    ['text collate loose', 'Müller', 'MULLER'],
    ['char(5)', 'ab', 'ab'],
    ['numeric(30, 2)', '12345678901234567890.5', '012345678901234567890.5'],
    ['date', '2026-12-31', '31.12.2026'],
    ['timestamptz', '2026-12-31 10:00+00', '2026-12-31T12:00:00+02:00'],
    ['inet', '::1', '0:0:0:0:0:0:0:1'],
    ['interval', '1 hour', '60 minutes'],
  ],
};

const types: Record<Dialect, string> = {
  sqlite: '',
  postgres: `create extension if not exists citext;
    create collation if not exists loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);`,
};

describe.each(dialects)('keys from a file on %s', (target) => {
  const project = useProject({ target, orders: 1 });
  const create = (columns: string, values: string) =>
    project.shop.exec(`${types[target]} drop table if exists things;
      create table things (${columns}); insert into things values ${values}`);
  const marked = () => project.shop.query('select mark from things where mark is not null');
  function jobOf(key: string[], lines: string[]) {
    const file = join(project.directory, 'keys.csv');
    writeFileSync(file, [[...key, 'mark'], ...lines].join('\n'));
    const match = Object.fromEntries(key.map((field) => [field, field]));
    return { select: { file, key }, update: { target: 'shop.things', match, set: { mark: '{{ mark }}' } } };
  }
  const finish = (key: string[], lines: string[]) =>
    project.client.run(jobOf(key, lines), { id: project.newId(), yes: true });

  it.each(spellings[target])('find a %s that holds %j by %j', async (type, stored, inFile) => {
    await create(`k ${type} primary key, mark text`, `('${stored}', null)`);
    const { counts } = await project.client.run(jobOf(['k'], [`${inFile},x`]), { dryRun: true });
    expect(counts).toMatchObject({ pending: 1, skipped: 0 });
  });

  it('write and undo by all of these at once', async () => {
    const cases = spellings[target];
    const key = cases.map((_, index) => `k${index}`);
    const columns = cases.map(([type], index) => `${key[index]} ${type}`);
    await create(`mark text, ${columns}`, `(null, ${cases.map(([, stored]) => `'${stored}'`)})`);
    const { id } = await finish(key, [`${cases.map(([, , inFile]) => inFile)},x`]);
    expect(await marked()).toEqual([{ mark: 'x' }]);
    expect(await project.client.undo(id, { yes: true })).toMatchObject({ clean: true });
    expect(await marked()).toEqual([]);
  });

  it('do not write one row twice under two spellings, nor join what the database tells apart', async () => {
    await create(`k ${target === 'sqlite' ? 'text collate nocase' : 'citext'}, mark text`, "('ab', null)");
    expect(await finish(['k'], ['ab,x', 'AB,y'])).toMatchObject({
      state: 'failed',
      cause: expect.stringMatching(/items (ab and AB|AB and ab) would both change one row/),
    });
    expect(await marked()).toEqual([]);
    await create('k text, mark text', "('ab', null)");
    expect(await finish(['k'], ['ab,x', 'AB,y'])).toMatchObject({ counts: { done: 1, skipped: 1 } });
    expect(await marked()).toEqual([{ mark: 'x' }]);
  });
});
