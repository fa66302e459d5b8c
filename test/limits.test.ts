import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeAll, expect, it } from 'vitest';
import { limits } from '../src/domain/limits.js';
import type { Job } from '../src/domain/run/job.js';
import { useDesk } from './files/desk.js';

const desk = useDesk();
const update = { target: 'shop.items', set: { note: 'seen' } };
const preview = (select: Job['select']) => desk.client().run({ select, update }, { dryRun: true });
const refusal = (message: RegExp) => ({ code: 'bad_input', message: expect.stringMatching(message) });

beforeAll(() => {
  const shop = new Sqlite(join(desk.directory, 'shop.db'));
  shop.exec(`create table digits (n integer);
    with recursive ns (n) as (select 0 union all select n + 1 from ns where n < 2236) insert into digits select n from ns;
    create view many as select a.n * 2237 + b.n + 1 as id from digits a, digits b`);
  shop.close();
});

it('counts a table before it copies it, and refuses one item over the limit', async () => {
  const select = { from: 'shop.many', where: `id <= ${limits.itemsPerRun + 1}`, key: 'id' };
  await expect(preview(select)).rejects.toMatchObject(refusal(/limit of 5,000,000 items/));
});
