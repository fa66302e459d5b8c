import { describe, expect, it } from 'vitest';
import { find, move, Planned } from '../support/planning.js';
import { useProject } from '../support/project.js';

describe('a resume without a digest', () => {
  const project = useProject({ orders: 5 });
  const as = (name: string) => project.client.as(name);

  it("answers one's own messages to a run, and nobody else's", async () => {
    const { client, shop } = project;
    const { id } = await project.interruptAt(2, 'pause');
    const hold = project.hold(4);
    await client.resume(id, { commandId: 'first' });
    await hold.reached();
    await client.say(id, 'pause');
    await as('ben').say(id, 'exclude id = 5');
    hold.release();
    await expect(client.resume(id, { unchanged: true })).rejects.toThrow('a message from ben: "exclude id = 5"');
    expect(await client.resume(id, { commandId: 'first' })).toMatchObject({ state: 'paused' });
    expect(await shop.writes()).toEqual([1, 2, 3]);
    await client.resume(id, { unchanged: true, digest: (await client.status(id)).awaiting?.digest });
    await client.wait(id);
    expect(await shop.writes()).toEqual([1, 2, 3, 4, 5]);
  });

  it.each(['plan', 'run'])("does not answer another's message to a plan's %s", async (to) => {
    const plan = await Planned.start(project, [find, move]);
    const hold = project.hold(2);
    await plan.approve('plan', 'move');
    await hold.reached();
    await (to === 'plan' ? as('ben').plan.say(plan.id, 'stop') : as('ben').say(`${plan.id}.move.1`, 'stop'));
    hold.release();
    await plan.wait();
    await expect(plan.client.resume(plan.id)).rejects.toThrow('a message from ben: "stop"');
    expect(await project.shop.writes()).toEqual([1]);
    await as('ben').plan.resume(plan.id);
    await plan.wait();
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
  });
});
