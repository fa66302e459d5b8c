import { describe, expect, it } from 'vitest';
import { createProject, moveOrders } from '../../support/project.js';
import { selfPushed } from '../../templates/costly.js';

describe('a template that takes too many steps', () => {
  it('fails a job at its first item, is not taken as a correction, and the worker goes on', async () => {
    const project = await createProject({ orders: 5 });
    const { client, shop } = project;
    const job = { ...moveOrders, update: { set: { address: selfPushed } } };
    for (const dryRun of [true, false]) {
      const status = await client.run(job, { id: project.newId(), yes: !dryRun, dryRun });
      expect(status.state).toBe('failed');
      expect(JSON.stringify(status.report)).toContain('over the limit of 2 million steps');
    }
    expect(await shop.writeCount()).toBe(0);

    const { id } = await client.run(moveOrders, { id: project.newId(), yes: true });
    await client.amend(id, { set: { address: selfPushed } });
    const paused = await client.wait(id);
    expect(paused.state).toBe('paused');
    expect(JSON.stringify(paused.report)).toContain('over the limit of 2 million steps');
    expect(await shop.writeCount()).toBe(5);
  });
});
