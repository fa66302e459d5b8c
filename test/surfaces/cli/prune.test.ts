import { expect, test } from 'vitest';
import { moveOrders, useProject } from '../../support/project.js';
import { holdpoint, holdpointJson } from './cli.js';
import { onTerminal } from './pty.js';

const project = useProject({ orders: 3, config: { undoWindow: '1ms' } });

test('prune asks first, says what it removed and kept, and compacts only a ledger at rest', async () => {
  const { id } = await project.client.run(moveOrders, { id: project.newId(), yes: true });
  const hold = project.hold(1);
  const running = await project.start({ ...moveOrders, update: { set: { note: 'later' } } });
  await hold.reached();
  expect(await holdpoint(project, 'prune')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  await expect(project.client.prune({ compact: true })).rejects.toThrow(`run ${running} is at work`);

  for (const answer of ['n', 'y']) {
    expect((await project.client.status(id)).prunedAt).toBeUndefined();
    const terminal = onTerminal(project, 'prune');
    expect(await terminal.sees('Prune? [y/N]')).toMatch(/Would prune 1 run with 3 items.*Would keep 1 open/s);
    terminal.type(`${answer}\n`);
    await terminal.sees(answer === 'y' ? 'Pruned 1 run with 3 items' : 'Nothing was changed.');
    expect(await terminal.exitCode).toBe(0);
  }
  expect(await holdpointJson(project, 'items', id)).toMatchObject({
    code: 2,
    value: { error: { code: 'refused', message: expect.stringContaining('was pruned') } },
  });

  hold.release();
  await project.client.wait(running);
  expect(await project.shop.ids("note = 'later'")).toEqual([1, 2, 3]);
  expect(await holdpointJson(project, 'prune', '--yes', '--compact')).toMatchObject({
    code: 0,
    value: { removed: { runs: [{ id: running, items: 3 }] }, kept: [] },
  });
});
