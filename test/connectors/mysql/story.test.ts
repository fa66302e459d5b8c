import { expect, test } from 'vitest';
import { flavours } from '../../support/mysql.js';
import { cancelledIds, createProject, range } from '../../support/project.js';

// One flavour will do, as a worker's process is costly.
test.each(flavours.slice(0, 1))(
  'a run on %s outlives a killed worker, stops at a message and is corrected',
  async (target) => {
    const project = await createProject({ target, worker: false, config: { timing: { heartbeatTimeout: '1s' } } });
    const worker = await project.spawnWorker();
    const unreported = project.hold(5, 'committed');
    const next = project.hold(10);
    const id = await project.start();
    await unreported.reached();
    await worker.kill();
    unreported.release();
    await project.startWorker();
    await next.reached();
    await project.client.say(id, "exclude status = 'cancelled'");
    next.release();
    const paused = await project.client.wait(id);
    expect(await project.shop.writes()).toEqual(range(1, 9));
    expect(await project.accept(paused)).toMatchObject({ clean: true, counts: { done: 35, undone: 2 } });
    expect(await project.shop.moved()).toEqual(range(1, 41).filter((order) => !cancelledIds.includes(order)));
  },
);
