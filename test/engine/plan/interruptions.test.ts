import { describe, expect, it } from 'vitest';
import { plug, timing, useMailpit } from '../../support/mailing.js';
import { find, move, Planned, step, tell } from '../../support/planning.js';
import { newAddress, oldAddress, until, useProject } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();
const project = useProject({ orders: 3, config: { timing } });
const handleOf = (id: string) => project.temporal.workflow.getHandle(id);

async function mailingPlan() {
  const out = await startSmtpProxy(mailpit(), { receipts: false });
  plug(project, { out });
  return { out, plan: await Planned.start(project, [find, move, tell]) };
}

describe('a mail step', () => {
  it('finishes first on a message and on a stop, and no undo begins after a further message', async () => {
    const { out, plan } = await mailingPlan();
    const { client, id } = plan;
    const [first, second] = [1, 2].map((order) => out.faults.hold('before', { to: plan.to(order) }));
    await plan.approve('plan', 'move', 'tell');
    await first?.reached;
    const said = await client.say(id, 'wait');
    expect(said).toMatchObject({
      state: 'pausing',
      report: { facts: expect.arrayContaining([expect.stringContaining('finishes first')]) },
    });
    first?.release();
    await second?.reached;
    expect((await client.stop(id, { undo: true })).state).toBe('stopping');
    await client.say(id, 'or rather not');
    second?.release();

    expect((await plan.wait()).state).toBe('paused');
    expect([await plan.received(out), await project.shop.moved()]).toEqual([
      [1, 1, 1],
      [1, 2, 3],
    ]);
    await client.resume(id);
    expect(await plan.outline()).toEqual(['find done', 'move undone', 'tell done']);
    expect(await plan.facts()).toContain('3 sent, which cannot be taken back');
    expect(await project.shop.moved()).toEqual([]);
  });

  it('leaves an unknown mail to a person, and no new step gets round that until someone says again', async () => {
    const { out, plan } = await mailingPlan();
    const { client, id } = plan;
    out.faults.drop('after', { to: plan.to(2) });
    out.faults.reject({ status: 550 }, { to: plan.to(3) });
    const { awaiting, steps } = await plan.through('plan', 'move', 'tell');
    expect([awaiting?.kind, steps[2]?.state]).toEqual(['decision', 'interrupted']);
    const reworded = { ...tell, id: 'retell', input: { ...tell.input, text: 'In other words' } };
    const revise = (strike: string[]) =>
      client.revise(id, { reason: 'Retry', strike, add: [reworded] }, { role: 'agent' });
    await expect(revise(['tell'])).rejects.toThrow('a person must resolve them first');
    await revise([]);
    await expect(client.approve(id, { digest: awaiting?.digest ?? '' })).rejects.toThrow('must be resolved first');
    await project.client.resolve(`${id}.tell.1`, { digest: awaiting?.digest ?? '', keys: 'all', outcome: 'skip' });
    await plan.wait();

    await client.drop(id, 'tell');
    await expect(project.client.retry(`${id}.tell.1`)).rejects.toThrow('has taken this step back');
    const preview = await plan.through('plan');
    expect(preview.run?.counts).toMatchObject({ duplicate: 2, pending: 1 });
    await client.approve(id, { digest: preview.awaiting?.digest ?? '', again: ['2'] });
    await plan.wait();
    expect(await plan.received(out)).toEqual([1, 2, 1]);
  });
});

describe('a step that writes', () => {
  it('stops on a message that is for an earlier step', async () => {
    const note = step('note', 'bulk', { select: { step: 'find' }, update: { set: { note: 'moved' } } });
    const plan = await Planned.start(project, [find, move, note]);
    await plan.through('plan', 'move');
    const hold = project.hold(2);
    await plan.approve('note');
    await hold.reached();
    await plan.client.say(plan.id, 'exclude id = 3', { step: 'move' });
    hold.release();
    expect((await plan.through('move')).awaiting).toMatchObject({ kind: 'resume', step: 'note' });
    expect([await project.shop.moved(), await project.shop.ids("note = 'moved'")]).toEqual([[1, 2], [1]]);
  });

  it('is not offered to go on once it is struck halfway', async () => {
    const plan = await Planned.start(project, [find, move]);
    const hold = project.hold(2);
    await plan.approve('plan', 'move');
    await hold.reached();
    await plan.client.say(plan.id, 'exclude id = 3');
    hold.release();
    await plan.wait();
    await plan.client.edit(plan.id, 'move', { input: { ...move.input, update: { set: { address: 'Pier 4' } } } });
    await plan.through('plan', 'move');
    expect(await project.shop.writes()).toEqual([1, 1, 2, 3]);
    expect(await project.shop.ids("address = 'Pier 4'")).toEqual([1, 2, 3]);
  });
});

describe("a plan through Temporal's own tools", () => {
  it('shows its steps and their child workflows, holds no row, and pauses when cancelled or terminated', async () => {
    const plan = await Planned.start(project, [find, move]);
    const { client, id } = plan;
    const details = async () =>
      (await handleOf(id).query<{ currentDetails: string }>('__temporal_workflow_metadata')).currentDetails;
    const { awaiting } = await plan.through('plan');
    await until(async () => (await details()).includes(awaiting?.digest ?? '?'));
    expect(await details()).toMatch(/1 of 2 steps done.*Waits for a person \(step move.*- find .*done\n- move /s);
    expect(await handleOf(id).query('progress')).toMatchObject({ id, awaiting });
    expect(await (await handleOf(id).describe()).staticSummary()).toBe('Move the orders');
    expect((await handleOf(`${id}.move.1`).describe()).parentExecution?.workflowId).toBe(id);
    const history = JSON.stringify(await handleOf(id).fetchHistory(), (_, part) =>
      typeof part === 'string' ? `${part} ${Buffer.from(part, 'base64')}` : part,
    );
    expect(history).toContain('awaiting_approval');
    for (const value of [oldAddress, newAddress]) expect(history).not.toContain(value);

    const hold = project.hold(2);
    await plan.approve('move');
    await hold.reached();
    await handleOf(id).cancel();
    await until(async () => (await client.progress(id)).state === 'pausing');
    hold.release();
    expect(await plan.facts()).toContain('cancelled in Temporal');
    expect(await project.shop.writes()).toEqual([1]);

    const last = project.hold(3);
    await client.resume(id);
    await last.reached();
    await handleOf(id).terminate();
    await expect(client.accept(id, { digest: 'any' })).rejects.toMatchObject({ code: 'stale' });
    last.release();
    expect(await plan.facts()).toContain('terminated in Temporal');
    expect(await project.shop.writes()).toEqual([1, 2]);
    await client.resume(id);
    await client.accept(id, { digest: (await plan.wait()).awaiting?.digest ?? '' });
    expect(await handleOf(id).result()).toMatchObject({ state: 'accepted', clean: true });
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
  });
});
