import { resolve } from 'node:path';
import { NativeConnection, Worker } from '@temporalio/worker';
import { openActivities } from 'holdpoint/worker';
import { expect, inject, it } from 'vitest';
import { createProject, moveOrders } from '../support/project.js';

it("works inside the user's own worker, beside its workflow", async () => {
  const temporal = { address: inject('temporalAddress'), taskQueue: `own-${process.pid}` };
  const project = await createProject({ worker: false, orders: 3, config: { temporal } });
  const connection = await NativeConnection.connect({ address: temporal.address });
  const holdpoint = await openActivities({ config: project.configFile });
  try {
    const worker = await Worker.create({
      connection,
      taskQueue: temporal.taskQueue,
      workflowsPath: resolve('test/workflows/own-workflows.ts'),
      activities: { ...holdpoint.activities, greet: async (name: string) => `Hello, ${name}` },
    });
    await worker.runUntil(async () => {
      const own = { taskQueue: temporal.taskQueue, workflowId: project.newId(), args: ['Ana'] };
      expect(await project.temporal.workflow.execute('greeting', own)).toBe('Hello, Ana');
      expect(await project.client.run(moveOrders, { id: project.newId(), yes: true })).toMatchObject({ clean: true });
    });
    expect(await project.shop.moved()).toHaveLength(3);
  } finally {
    await holdpoint.close();
    await connection.close();
  }
});
