import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import { describe, expect, it } from 'vitest';
import { moveOrders, newAddress, oldAddress, range, until, useProject } from '../support/project.js';

const decoded = <T>(payload?: Payload | null) => payload && defaultPayloadConverter.fromPayload<T>(payload);

/** All the text in a history, its payloads' included. */
function textOf(part: unknown): string {
  if (part instanceof Uint8Array) return Buffer.from(part).toString();
  return part !== null && typeof part === 'object' ? Object.values(part).map(textOf).join(' ') : String(part);
}

describe("a run through Temporal's own tools", () => {
  const project = useProject({ orders: 5 });
  const handleOf = (id: string) => project.temporal.workflow.getHandle(id);
  const eventsOf = async (id: string) => (await handleOf(id).fetchHistory()).events ?? [];
  const stateIs = (id: string, state: string) => until(async () => (await project.client.status(id)).state === state);
  const detailsOf = async (id: string) =>
    (await handleOf(id).query<{ currentDetails: string }>('__temporal_workflow_metadata')).currentDetails;

  it('is stopped by a signal, read by a query and decided by an update', async () => {
    const { id, awaiting, counts } = await project.interruptAt(3, async (id) => {
      await handleOf(id).signal('interrupt', { text: 'exclude id = 1' });
      await stateIs(id, 'pausing');
    });
    expect(await project.shop.writes()).toEqual([1, 2]);
    await expect
      .poll(() => handleOf(id).query('progress'), { timeout: 60_000 })
      .toMatchObject({ id, state: 'paused', awaiting, counts, proposal: { impact: { undo: 1 } } });

    const command = { type: 'accept', id: 'c1', runId: id, actor: 'script', seen: awaiting?.digest };
    const decide = (input: unknown) => handleOf(id).executeUpdate('decide', { args: [input] });
    expect(await decide({ ...command, id: 'c0', seen: 'old' })).toMatchObject({ accepted: false, code: 'stale' });
    for (const malformed of [null, 'accept', { ...command, type: 'skip' }, { ...command, runId: 'other' }]) {
      await expect(decide(malformed)).rejects.toMatchObject({
        cause: { message: expect.stringMatching(/Not a command|another run/) },
      });
    }
    expect(await decide({ ...command, id: 'c0' })).toMatchObject({ accepted: false, code: 'stale' });
    expect(await decide(command)).toEqual({ accepted: true });
    expect(await handleOf(id).result()).toMatchObject({ state: 'completed', clean: true });
    expect(await project.shop.moved()).toEqual([2, 3, 4, 5]);
  });

  it('ignores a malformed signal, says why, and goes on', async () => {
    const { client, shop } = project;
    const { id, awaiting } = await client.run(moveOrders, { id: project.newId() });
    for (const args of [[], [null], ['stop'], [{ text: 7 }], [{ text: ' ' }], [{ txt: 'stop' }]]) {
      await handleOf(id).signal('interrupt', ...args);
    }
    await handleOf(id).signal('unheard-of', {});
    expect(await detailsOf(id)).toMatch(/signal was ignored: text: .*It takes \{"text"/);
    await handleOf(id).signal('interrupt', { text: 'x'.repeat(70_000) });
    await until(async () => (await detailsOf(id)).includes('65,536 bytes'));

    await client.approve(id, { digest: awaiting?.digest ?? '' });
    expect(await client.wait(id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual(range(1, 5));
  });

  it('is not wedged by a signal that is no JSON', async () => {
    const { client, temporal } = project;
    const { id, awaiting } = await client.run(moveOrders, { id: project.newId() });
    for (const encoding of ['json/plain', 'binary/unheard-of']) {
      await temporal.workflowService.signalWorkflowExecution({
        namespace: 'default',
        workflowExecution: { workflowId: id },
        signalName: 'interrupt',
        input: { payloads: [{ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from('{text: stop') }] },
      });
    }
    await client.approve(id, { digest: awaiting?.digest ?? '' });
    expect(await client.wait(id)).toMatchObject({ clean: true });
  });

  it('reopens for a signal-with-start, whatever input that gives the workflow', async () => {
    const { client, temporal } = project;
    const { id } = await client.run(moveOrders, { id: project.newId(), yes: true });
    await handleOf(id).result();
    const { taskQueue } = await handleOf(id).describe();
    for (const input of ['malformed', { text: 'exclude id = 1' }]) {
      const start = { workflowId: id, taskQueue, args: [input], signal: 'interrupt', signalArgs: [input] };
      await temporal.workflow.signalWithStart('bulkRun', start);
    }
    await stateIs(id, 'paused');
    await project.accept(await client.status(id));
    expect(await project.shop.moved()).toEqual([2, 3, 4, 5]);
  });

  it('shows its title, progress and items in the UI, and is found by its state', async () => {
    const { id } = await project.interruptAt(3, 'wait', { ...moveOrders, title: 'Move <b>ACME</b>' });
    const query = `HoldpointState = 'paused' and HoldpointTitle = 'Move' and WorkflowId = '${id}'`;
    await until(async () => (await project.temporal.workflow.count(query)).count === 1);
    expect(await detailsOf(id)).toMatch(/^\*\*paused\*\*: 2 of 5 done\n\n3 pending\n\nWaits for a person/);
    expect(await (await handleOf(id).describe()).staticSummary()).toBe('Move \\<b\\>ACME\\</b\\>');
    const items = (await eventsOf(id)).filter(
      (event) => event.activityTaskScheduledEventAttributes?.activityType?.name === 'applyItem',
    );
    expect(items.map((event) => decoded(event.userMetadata?.summary))).toEqual(['1', '2', '3']);
  });

  it('keeps the values of rows out of its history, also when a row fails', async () => {
    await project.shop.exec(`create trigger refuse before update on orders when new.id = 2
      begin select raise(abort, 'a private matter'); end`);
    const { id, counts } = await project.accept(await project.interruptAt(4, 'exclude id = 1'));
    expect(counts).toMatchObject({ undone: 1, failed: 1 });
    await handleOf(id).result();
    const history = textOf(await eventsOf(id));
    expect(history).toContain('"state":"paused"');
    for (const value of [oldAddress, newAddress, 'ACME', 'north', 'private']) expect(history).not.toContain(value);
  });

  it('continues as new in a long run, and still takes a correction', { timeout: 300_000 }, async () => {
    await project.shop.reset(260);
    const paused = await project.interruptAt(258, 'exclude id = 1', { ...moveOrders, pace: { slice: 1 } });
    const [started] = await eventsOf(paused.id);
    expect(started?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId).toBeTruthy();
    expect(await project.accept(paused)).toMatchObject({ clean: true });
    expect(await project.shop.writes()).toEqual([...range(1, 257), 1, ...range(258, 260)]);
  });

  it('pauses each time that its workflow is cancelled', async () => {
    const { client, shop } = project;
    const cancel = async (id: string) => {
      await handleOf(id).cancel();
      await stateIs(id, 'pausing');
    };
    const { id, report } = await project.interruptAt(2, cancel);
    expect(report.facts.join()).toContain('The workflow was cancelled in Temporal.');
    const hold = project.hold(4);
    await client.resume(id);
    await hold.reached();
    await cancel(id);
    hold.release();
    expect(await client.wait(id)).toMatchObject({ state: 'paused', counts: { done: 3 } });
    await client.resume(id);
    expect(await client.wait(id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual(range(1, 5));
  });

  it('reopens blocked after its workflow is terminated, until someone resumes it', async () => {
    const { client, shop } = project;
    const blocked = await project.interruptAt(3, (id) => handleOf(id).terminate());
    expect(blocked).toMatchObject({ state: 'blocked', cause: expect.stringContaining('terminated') });
    expect(await shop.writeCount()).toBe(blocked.counts.done);
    expect(blocked.counts.done).toBeLessThanOrEqual(3);
    await client.resume(blocked.id);
    expect(await client.wait(blocked.id)).toMatchObject({ clean: true });
    expect(await shop.writes()).toEqual(range(1, 5));
  });

  it('keeps its proposal when its workflow is terminated during a pause', async () => {
    const paused = await project.interruptAt(3, 'exclude id = 1');
    await handleOf(paused.id).terminate();
    expect(await project.accept(paused)).toMatchObject({ clean: true });
    expect(await project.shop.moved()).toEqual([2, 3, 4, 5]);
  });
});
