import { describe, expect, it } from 'vitest';
import { HoldpointError } from '../../../src/domain/errors.js';
import { wrapWorkerParts } from '../../../src/runtime/test-seam.js';
import { startHttpApi } from '../../support/http-api.js';
import { plug } from '../../support/mailing.js';
import { overriding } from '../../support/overriding.js';
import { ask, find, move, ordersWhere, Planned, step } from '../../support/planning.js';
import { useProject } from '../../support/project.js';

const project = useProject({ orders: 4 });
const count = step('count', 'query', ordersWhere('id > 0'));

/** Fails the next commit of the command `approval`, once all of its work is done. */
let isLedgerDown = false;
wrapWorkerParts(({ ledger }, directory) => {
  if (directory !== project.directory) return {};
  const change: typeof ledger.plans.change = (id, work) =>
    ledger.plans.change(id, async (tx) => {
      const result = await work(tx);
      if (!isLedgerDown || !(await tx.replyTo('approval'))) return result;
      isLedgerDown = false;
      throw new HoldpointError('unreachable', 'The ledger is down.');
    });
  return { ledger: overriding(ledger, { plans: overriding(ledger.plans, { change }) }) };
});

describe('a plan', () => {
  it('is reordered, cut and gated before its approval, and refuses an edit that breaks a dependency', async () => {
    const plan = await Planned.start(project, [find, move, count, ask], { restatement: 'Move three' });
    const { client, id } = plan;
    const first = await plan.wait();
    expect(first).toMatchObject({ restatement: 'Move three', steps: [{}, { waitsFor: ['find'] }, {}, {}] });
    await expect(client.move(id, 'move', { before: 'find' })).rejects.toThrow('move needs the output of find');
    await expect(client.drop(id, 'find')).rejects.toThrow('move needs the output of find');
    await client.move(id, 'count', { before: 'find' });
    await client.drop(id, 'ask');
    await client.gate(id, 'find');
    await expect(client.approve(id, { digest: first.awaiting?.digest ?? '' })).rejects.toMatchObject({ code: 'stale' });

    await plan.approve('plan');
    expect(await plan.outline()).toEqual(['count done', 'find awaiting_approval', 'move pending', '~ask']);
    const { steps, run, report } = await plan.through('find');
    expect(steps[1]).toMatchObject({ decidedBy: 'ana', filledInput: find.input, output: { count: 3 } });
    expect(run?.counts.pending).toBe(3);
    expect(report.facts).toContain('Reason: Because of move');

    await client.stop(id, { undo: false });
    expect(await plan.wait()).toMatchObject({ state: 'stopped', clean: false, steps: [{ draft: true }, {}, {}, {}] });
    expect(await project.shop.writes()).toEqual([]);
  });

  it('takes a command that met an outage when it comes again under the same id', async () => {
    const plan = await Planned.start(project, [find, move]);
    const approval = { digest: (await plan.wait()).awaiting?.digest ?? '', commandId: 'approval' };
    isLedgerDown = true;
    await expect(plan.client.approve(plan.id, approval)).rejects.toMatchObject({ code: 'unreachable' });
    await plan.client.approve(plan.id, approval);
    await plan.through('move');
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
  });

  it('keeps an edited step struck, runs what needed it again, and refuses approvals from before', async () => {
    const plan = await Planned.start(project, [find, move, count]);
    const { client, id } = plan;
    const preview = await plan.through('plan');
    const done = await plan.through('move');
    await client.edit(id, 'find', { input: ordersWhere('id in (3, 4)'), reason: 'Other orders' });
    expect(await plan.outline()).toEqual(['~find', 'find pending', 'move invalid', 'count done']);
    expect((await plan.wait()).steps[0]?.change).toEqual({ reason: 'Other orders', by: { role: 'user', name: 'ana' } });
    await expect(client.accept(id, { digest: done.awaiting?.digest ?? '' })).rejects.toMatchObject({ code: 'stale' });

    const second = await plan.through('plan');
    expect(second.report.facts.join()).toContain(`3 writes of this step's earlier run ${id}.move.1 are still live`);
    await client.rewind(id, { to: null, undo: false });
    await plan.through('plan');
    for (const { awaiting, run } of [preview, second]) {
      await expect(client.approve(id, { digest: awaiting?.digest ?? '' })).rejects.toMatchObject({ code: 'stale' });
      const direct = project.client.approve(run?.id ?? '', { digest: run?.awaiting?.digest ?? '' });
      await expect(direct).rejects.toMatchObject({ code: 'refused' });
    }
    await client.stop(id, { undo: false });
    expect(await plan.facts()).toContain('3 writes are live');
    expect(await project.shop.writes()).toEqual([1, 2, 3]);
  });

  it('asks, makes a request with the answer, marks its doubts, and is accepted only once its conflict is settled', async () => {
    const out = await startHttpApi();
    plug(project, { out });
    const request = { via: 'out', method: 'POST', path: '/moves', json: { to: '{{ steps.ask.answer }}' } };
    const steps = [
      ask,
      step('book', 'request', { ...request, keep: { booking: 'id' } }, { assumes: ['One van is enough'] }),
      step('find', 'query', ordersWhere('id > 99')),
      step('paint', 'none', undefined),
    ];
    const checks = [{ name: 'One each', equal: ['{{ steps.find.count }}', '{{ steps.book.counts.done }}'] }];
    const plan = new Planned(project);
    const { client, id } = plan;
    const started = await client.start({ goal: 'Move', steps, checks }, { id, role: 'agent' });
    expect(started).toMatchObject({ irreversible: ['book'] });
    expect(started.steps[1]).toMatchObject({ by: { role: 'agent' }, whyLabel: "The agent's stated reason" });

    expect((await plan.through('plan')).awaiting).toMatchObject({ kind: 'question', step: 'ask' });
    await client.answer(id, 'ask', 'Pier 4');
    const { marks, awaiting, steps: shown } = await plan.through('book');
    expect(await out.counts()).toEqual({ 'Pier 4': 1 });
    expect(shown.slice(1)).toMatchObject([
      { output: { result: { booking: expect.any(String) } } },
      { doubt: 'it selected nothing' },
      { state: 'empty' },
    ]);
    expect(marks.join('\n')).toMatch(/conflict 1: One each.* is 0, but .* is 1\n.*paint\n.*find\n.*assumptions.*book/);
    await expect(client.accept(id, { digest: awaiting?.digest ?? '' })).rejects.toThrow('conflict 1 must be settled');
    const settled = await client.settle(id, 1, 'The van is needed anyway');
    const accepted = await client.accept(id, { digest: settled.awaiting?.digest ?? '' });
    expect(accepted).toMatchObject({ state: 'accepted', clean: false });
  });

  it('stops at a step that fails or whose run is aborted, until a person says what to do', async () => {
    const plan = await Planned.start(project, [{ ...find, input: { ...find.input, expect: { max: 2 } } }, move]);
    expect((await plan.through('plan')).report.headline).toMatch(/^Step find failed: /);
    await plan.client.edit(plan.id, 'find', { input: ordersWhere('id <= 2') });
    await project.client.abort((await plan.through('plan')).run?.id ?? '');
    expect(await plan.outline()).toEqual(['~find', 'find done', 'move interrupted']);
    await plan.client.resume(plan.id);
    expect((await plan.through('move')).state).toBe('awaiting_acceptance');
    expect(await project.shop.writes()).toEqual([1, 2]);
  });

  it("needs a second person for its approval and for a rewind's undo, where the config says so", async () => {
    project.configure({ config: { approval: { secondPerson: true } } });
    const plan = await Planned.start(project, [find, move]);
    const ben = project.client.as('ben').plan;
    const approveAsBen = async (question: string) => {
      await expect(plan.approve(question)).rejects.toThrow('a second person must');
      await ben.approve(plan.id, { digest: (await plan.wait()).awaiting?.digest ?? '' });
    };
    await approveAsBen('plan');
    await approveAsBen('move');
    await plan.wait();
    await plan.client.rewind(plan.id, { to: 'find', undo: true });
    await plan.wait();
    expect(await project.shop.moved()).toEqual([1, 2, 3]);
    await approveAsBen('move');
    expect(await plan.outline()).toEqual(['find done', 'move invalid']);
    expect(await project.shop.moved()).toEqual([]);
  });
});
