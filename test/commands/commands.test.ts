import { describe, expect, it } from 'vitest';
import { createProject, dialects, moveOrders, range, useProject } from '../support/project.js';

describe.each(dialects)('commands, with the ledger on %s', (ledger) => {
  const project = useProject({ ledger, orders: 5 });

  it('joins the run with the same id and job, and refuses another job', async () => {
    const { client, shop } = project;
    const id = project.newId();
    const job = { ...moveOrders, params: { by: 1 }, update: { set: { price: '{{ price | plus: params.by }}' } } };
    const ben = await project.connect('ben');
    const ends = await Promise.all([client, ben, client].map((each) => each.run(job, { id, yes: true })));
    expect(ends.map(({ clean }) => clean)).toEqual([true, true, true]);
    const { update, ...rest } = job;
    expect(await client.run({ update, ...rest }, { id, yes: true })).toMatchObject({ clean: true });
    await expect(client.run(moveOrders, { id, yes: true })).rejects.toMatchObject({ code: 'refused' });
    await expect(client.run(job, { id, params: { by: 2 } })).rejects.toThrow(/other parameters/);
    expect(await shop.writes()).toEqual(range(1, 5));
  });

  it("refuses a wrong digest, another run's and one of an earlier pause", async () => {
    const { client, shop } = project;
    const one = await client.run(moveOrders, { id: project.newId() });
    const twin = await client.run(moveOrders, { id: project.newId() });
    for (const digest of ['', 'guess', twin.awaiting?.digest ?? '']) {
      await expect(client.approve(one.id, { digest })).rejects.toMatchObject({ code: 'stale' });
    }
    expect(await shop.writes()).toEqual([]);

    const first = await project.interruptAt(3, 'exclude id = 1');
    await client.resume(first.id, { unchanged: true });
    await client.wait(first.id);
    await client.say(first.id, 'exclude id = 1');
    await client.wait(first.id);
    for (const { command } of first.report.choices) {
      await expect(client.decide(command)).rejects.toMatchObject({ code: 'stale' });
    }
    expect(await shop.writes()).toEqual(range(1, 5));
  });

  it('acts once on a message or a command that arrives twice', async () => {
    const { client, shop } = project;
    const say = (id: string) => client.say(id, 'exclude id = 1', { messageId: 'm' });
    const paused = await project.interruptAt(3, (id) => Promise.all([say(id), say(id)]));
    const accept = () => client.resume(paused.id, { accept: true, digest: paused.awaiting?.digest, commandId: 'c' });
    await Promise.all([accept(), accept()]);
    await client.wait(paused.id);
    expect(await accept()).toMatchObject({ state: 'completed' });
    expect(await say(paused.id)).toMatchObject({ state: 'completed', clean: true });
    expect(await shop.writes()).toEqual([1, 2, 1, 3, 4, 5]);
  });

  it('makes one decision when two people answer differently at once', async () => {
    const { client, shop } = project;
    const ben = await project.connect('ben');
    const { id, awaiting } = await project.interruptAt(3, 'exclude id in (1, 5)');
    const answers = await Promise.allSettled([
      client.resume(id, { accept: true, digest: awaiting?.digest }),
      ben.resume(id, { accept: true, digest: awaiting?.digest, keepDone: true }),
    ]);
    expect(answers.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    await client.wait(id);
    expect(await shop.moved()).toEqual(answers[0].status === 'fulfilled' ? [2, 3, 4] : [1, 2, 3, 4]);
  });

  it('takes only the current one when two people accept different proposals at once', async () => {
    const { client, shop } = project;
    const ben = await project.connect('ben');
    const { id, awaiting: anas } = await project.interruptAt(3, 'exclude id = 1');
    const { awaiting: bens } = await ben.amend(id, { where: 'id in (1, 4)' });
    // Straight to Temporal, past the client's own check.
    const handle = project.temporal.workflow.getHandle(id);
    const accept = (actor: string, seen?: string) =>
      handle.executeUpdate('decide', { args: [{ type: 'accept', id: actor, actor, runId: id, seen }] });
    const replies = await Promise.all([accept('ana', anas?.digest), accept('ben', bens?.digest)]);
    expect(replies).toMatchObject([{ accepted: false }, { accepted: true }]);
    await client.wait(id);
    expect(await shop.writes()).toEqual([1, 2, 2, 4]);
  });

  it('aborts a running run within one record', async () => {
    const { client, shop } = project;
    const hold = project.hold(3);
    const id = await project.start();
    await hold.reached();
    const aborting = client.abort(id);
    await expect.poll(async () => (await client.status(id)).state, { timeout: 60_000 }).toBe('pausing');
    hold.release();
    expect(await aborting).toMatchObject({ state: 'aborted', clean: false, counts: { done: 2, pending: 3 } });
    expect(await shop.writes()).toEqual([1, 2]);
  });
});

describe('a project', () => {
  it('counts interrupted runs by why, and the writes after a stop', async () => {
    const project = await createProject({ orders: 3 });
    const { client, shop } = project;
    const finish = async (note: string) => {
      return (await client.run({ ...moveOrders, update: { set: { note } } }, { id: project.newId(), yes: true })).id;
    };
    await finish('left alone');
    await client.undo(await finish('undone'), { yes: true, why: 'changed_mind' });
    await client.amend(await finish('corrected'), { exclude: 'id = 1' });
    await client.abort((await client.run(moveOrders, { id: project.newId() })).id);

    const hold = project.hold(2, 'commit');
    const id = await project.start();
    await hold.reached();
    await client.say(id, 'stop');
    const atStop = await shop.writeCount();
    hold.release();
    await client.wait(id);
    await client.abort(id, { why: 'started_wrong' });
    expect(await client.stats()).toEqual({
      runs: 5,
      interrupted: 3,
      startedWrong: 1,
      changedMind: 1,
      notSaid: 1,
      writtenAfterStop: (await shop.writeCount()) - atStop,
    });
    expect((await client.runs({ state: 'aborted', limit: 1 })).map((run) => run.id)).toEqual([id]);
  });

  it("never steers another project's run of the same id on a shared server", async () => {
    const [ours, theirs] = [await createProject({ orders: 2 }), await createProject({ orders: 2 })];
    const { id } = await ours.client.run(moveOrders, { id: ours.newId(), yes: true });
    await ours.temporal.workflow.getHandle(id).result();
    await theirs.client.run(moveOrders, { id });

    await expect(ours.client.undo(id, { yes: true })).rejects.toThrow(/another project/);
    await expect(ours.client.abort(id)).rejects.toThrow(/another project/);
    expect(await theirs.client.status(id)).toMatchObject({ state: 'awaiting_approval' });

    const taken = (await theirs.client.run(moveOrders, { id: theirs.newId() })).id;
    await expect(ours.client.run(moveOrders, { id: taken })).rejects.toThrow(/another project/);
    expect(await ours.client.runs()).toHaveLength(1);
  });
});
