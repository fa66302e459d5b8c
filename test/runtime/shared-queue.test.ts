import { describe, expect, inject, it } from 'vitest';
import { startPostmark } from '../support/mail-apis.js';
import { mailingThrough, timing } from '../support/mailing.js';
import { find, move, Planned } from '../support/planning.js';
import { createProject, moveOrders, type Project, until } from '../support/project.js';

/** Two projects on one task queue. Only staging has a worker yet. */
async function twoLedgers() {
  const temporal = { address: inject('temporalAddress'), taskQueue: `shared-${crypto.randomUUID()}` };
  const options = { orders: 3, worker: false, config: { temporal, timing } };
  const [staging, production] = [await createProject(options), await createProject(options)];
  return { staging, production, worker: await staging.startWorker(), taskQueue: temporal.taskQueue };
}

const hasRefused = ({ notices }: Project) => until(() => notices.some((notice) => notice.includes('has refused')));

describe('two ledgers on one task queue', () => {
  it.each(['with', 'without'])("cannot steer each other's run, %s a memo on its workflow", async (memo) => {
    const { staging, production, worker, taskQueue } = await twoLedgers();
    const { workflow } = production.temporal;
    const { id } = await staging.interruptAt(2, 'pause');
    await workflow.getHandle(id).terminate();
    await worker.stop();
    await production.startWorker();
    const hold = production.hold(2);
    await production.start(moveOrders, { id });
    await hold.reached();
    await production.client.say(id, 'pause');
    hold.release();
    await production.client.wait(id);
    if (memo === 'without') {
      await workflow.getHandle(id).terminate();
      const reopened = await workflow.start('bulkRun', { workflowId: id, taskQueue });
      await until(async () => (await reopened.query('progress')) !== undefined);
    }

    await staging.startWorker();
    for (const command of ['abort', 'resume'] as const) {
      await expect(staging.client[command](id)).rejects.toThrow("another project's ledger");
    }
    expect(await production.client.status(id)).toMatchObject({ state: 'paused' });
    await production.client.resume(id);
    expect(await production.client.wait(id)).toMatchObject({ clean: true });
    expect([await staging.shop.writes(), await production.shop.writes()]).toEqual([[1], [1, 2, 3]]);
  });

  it("leave each other's mails and plans to the right worker", async () => {
    const { staging, production } = await twoLedgers();
    const mailing = await mailingThrough(production, startPostmark(), 2);
    const starting = Promise.all([mailing.run(), Planned.start(production, [find, move])]);
    await hasRefused(staging);
    expect(await production.client.health()).toMatchObject({ worker: false });
    await production.startWorker();
    const [sent, plan] = await starting;
    expect(sent).toMatchObject({ clean: true });
    expect(await mailing.received()).toEqual([1, 1]);

    await expect(staging.client.plan.start({ goal: 'Move', steps: [find] }, { id: plan.id })).rejects.toThrow(
      "another project's ledger",
    );
    expect(await plan.through('plan', 'move')).toMatchObject({ state: 'awaiting_acceptance' });
    expect([await staging.shop.writes(), await production.shop.writes()]).toEqual([[], [1, 2, 3]]);
    expect(await production.client.doctor()).toContainEqual({
      subject: 'engine',
      ok: false,
      detail: expect.stringContaining('Another ledger uses the task queue'),
    });
  });
});
