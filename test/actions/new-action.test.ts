import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { actions } from '../../src/actions/index.js';
import { useProject } from '../support/project.js';
import { append } from './append/index.js';

actions.push(append);
afterAll(() => void actions.pop());

const project = useProject({ orders: 4 });

it('gives a new action its preview, corrections, approval and duplicate guard', async () => {
  const { client } = project;
  const file = join(project.directory, 'lines.txt');
  const job = { select: { from: 'shop.orders', where: 'id <= 3' }, append: { file, line: 'Order {{ id }}' } };
  const approve = async ({ id, awaiting }) => {
    await client.approve(id, { digest: awaiting.digest });
    return client.wait(id);
  };
  await expect(client.run({ ...job, pace: { batch: 2 } })).rejects.toThrow('pace.batch');
  await expect(client.run({ ...job, append: { file } })).rejects.toThrow('append.line');

  const preview = await client.run(job, { id: project.newId() });
  expect(preview.report.lists[0]?.first[0]?.after).toEqual({ line: 'Order 1' });
  const corrected = await project.accept(await client.amend(preview.id, { exclude: 'id = 2' }));
  expect(await approve(corrected)).toMatchObject({ clean: true, live: 2 });
  const again = await approve(await client.run(job, { id: project.newId() }));
  expect(again).toMatchObject({ clean: true, counts: { done: 1, duplicate: 2 } });
  expect(readFileSync(file, 'utf8')).toBe('Order 1\nOrder 3\nOrder 2\n');
});
