import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeAll, expect, it } from 'vitest';
import { limits } from '../../../src/domain/limits.js';
import { planSpecSchema } from '../../../src/domain/plan/spec.js';
import type { Job } from '../../../src/domain/run/job.js';
import { checkText } from '../../../src/domain/run/message.js';
import { useDesk } from '../../connectors/files/desk.js';

const desk = useDesk();
const preview = (select: Job['select'], target?: string) =>
  desk.client().run({ select, update: { target, set: { note: 'seen' } } }, { dryRun: true });
const refusal = (message: RegExp) => ({ code: 'bad_input', message: expect.stringMatching(message) });

beforeAll(() => {
  const shop = new Sqlite(join(desk.directory, 'shop.db'));
  shop.exec(`create table digits (n integer);
    with recursive ns (n) as (select 0 union all select n + 1 from ns where n < 2236) insert into digits select n from ns;
    create view many as select a.n * 2237 + b.n + 1 as id from digits a, digits b;
    create table large (id integer primary key, note text)`);
  const insert = shop.prepare('insert into large values (?, ?)');
  // The id has one byte.
  for (const id of [1, 2]) insert.run(id, 'x'.repeat(limits.itemBytes - 2 + id));
  shop.close();
});

it('counts a table before it copies it, and refuses one item over the limit', async () => {
  const select = { from: 'shop.many', where: `id <= ${limits.itemsPerRun + 1}`, key: 'id' };
  await expect(preview(select, 'shop.items')).rejects.toMatchObject(refusal(/limit of 5,000,000 items/));
});

it('takes an item whose values have exactly 1 MB, and names one with a byte more', async () => {
  const from = (id: number) => preview({ from: 'shop.large', where: `id = ${id}` });
  expect(await from(1)).toMatchObject({ state: 'awaiting_approval', total: 1 });
  expect(await from(2)).toMatchObject({ state: 'failed', cause: expect.stringMatching(/^Item 2 .* 1,048,576 bytes/) });
});

it('takes a condition 64 deep and a long chain, and refuses one that is deeper', async () => {
  const where = (condition: string) => preview({ from: 'shop.items', where: condition });
  const nested = (depth: number) => `${'id > 0 and (id < 0 or ('.repeat(depth / 2)}id = 1${')'.repeat(depth)}`;
  expect(await where(nested(limits.conditionDepth))).toMatchObject({ total: 1 });
  expect(await where(Array.from({ length: 1500 }, (_, more) => `id > ${more}`).join(' or '))).toMatchObject({
    total: 4,
  });
  for (const tooDeep of [`(${nested(limits.conditionDepth)})`, nested(100_000)]) {
    await expect(where(tooDeep)).rejects.toMatchObject(refusal(/nested more than 64 deep/));
  }
});

it('takes a message of exactly 64 kB and a plan of exactly 1,000 steps', () => {
  const text = 'é'.repeat(limits.messageBytes / 2);
  expect(() => checkText(text)).not.toThrow();
  expect(() => checkText(`${text}.`)).toThrow('65,536 bytes');
  const step = (_: unknown, number: number) => ({ id: `s${number}`, tool: 'query', why: 'To look', input: {} });
  const planOf = (length: number) => planSpecSchema.safeParse({ goal: 'Look', steps: Array.from({ length }, step) });
  expect(planOf(limits.stepsPerPlan).error).toBeUndefined();
  expect(planOf(limits.stepsPerPlan + 1).error?.message).toContain('1,000 steps at most');
});
