import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import type { PlanView } from '../../src/client.js';
import type { StepSpec } from '../../src/domain/plan/spec.js';
import { json, startModelServer } from '../support/model-server.js';
import { ask, find, move, ordersWhere, Planned, step } from '../support/planning.js';
import { createProject, moveOrders, newAddress, useProject } from '../support/project.js';

const model = await startModelServer();
afterAll(() => model.stop());
const project = useProject({ orders: 5 });
const as = (name: string) => project.client.as(name);
const digestOf = ({ awaiting }: { awaiting: { digest: string } | null }) => ({ digest: awaiting?.digest ?? '' });

describe('with a second person', () => {
  const rest = (id: string) => project.client.plan.wait(id);
  const approve = async (name: string, id: string): Promise<PlanView> => {
    await as(name).plan.approve(id, digestOf(await rest(id)));
    return rest(id);
  };
  /** Both on the plan and on the step's run. */
  const cannotApprove = async (name: string, id: string): Promise<void> => {
    const [{ run }, written] = [await rest(id), await project.shop.writes()];
    await expect(approve(name, id)).rejects.toThrow('a second person must');
    await expect(as(name).approve(run?.id ?? '', digestOf(run ?? { awaiting: null }))).rejects.toThrow(
      'a second person must',
    );
    expect(await project.shop.writes()).toEqual(written);
  };
  const approved = async (...steps: StepSpec[]): Promise<string> =>
    (await approve('ben', (await Planned.start(project, steps)).id)).id;
  const note = step('note', 'bulk', { select: { step: 'move' }, update: { set: { note: 'moved' } } });
  const noted = () => project.shop.ids("note = 'moved'");

  beforeEach(() => {
    model.reset();
    project.configure({ config: { approval: { secondPerson: true }, model: model.config('anthropic') } });
  });

  it('whoever answers the question that fills a write cannot approve it', async () => {
    const filled = step('move', 'bulk', {
      select: { step: 'find' },
      update: { set: { address: '{{ steps.ask.answer }}' } },
    });
    const id = await approved(ask, find, filled);
    await as('ben').plan.answer(id, 'ask', newAddress);
    await cannotApprove('Ben', id);
    await approve('cem', id);
    expect(await project.shop.moved()).toEqual([1, 2, 3]);
  });

  it('follows an answer through the steps between, but not into a step that only waits for it', async () => {
    const asked = step('find', 'query', {
      ...ordersWhere('customer = :name'),
      params: { name: '{{ steps.ask.answer }}' },
    });
    const waits = step(
      'waits',
      'bulk',
      { select: ordersWhere('id = 1'), update: { set: { note: 'x' } } },
      { needs: ['ask'] },
    );
    const id = await approved(ask, waits, asked, move, note);
    await as('ben').plan.answer(id, 'ask', 'ACME');
    await approve('ben', id);
    await cannotApprove('ben', id);
    await approve('cem', id);
    await cannotApprove('ben', id);
    await approve('cem', id);
    expect(await noted()).toEqual([1, 2, 3, 4, 5]);
  });

  it("gives nothing to whoever revises a query in the agent's role", async () => {
    const id = await approved(find, move);
    const wider = { ...step('find', 'query', ordersWhere('id <= 5')), replaces: 'find' };
    await as('ben').plan.revise(id, { reason: 'More', add: [wider] }, { role: 'agent' });
    expect(await rest(id)).toMatchObject({ approvedBy: null, awaiting: { kind: 'plan' } });
    await approve('cem', id);
    await cannotApprove('ben', id);
    await cannotApprove('ana', id);
    await approve('cem', id);
    expect(await project.shop.moved()).toEqual([1, 2, 3, 4, 5]);
  });

  it('counts the correction of a step that a write selects from, unless it only leaves items out', async () => {
    const id = await approved(step('move', 'bulk', { ...moveOrders, select: ordersWhere('id <= 3') }), note);
    const runId = `${id}.move.1`;
    await approve('ben', id);
    await as('cem').amend(runId, { exclude: 'id = 1' });
    await project.accept(await as('ben').amend(runId, { include: 'id = 5' }));
    await cannotApprove('ben', id);
    await approve('cem', id);
    expect(await noted()).toEqual([2, 3, 5]);
  });

  it("holds whoever has spoken to the model, or has claimed its role, to be a step's author", async () => {
    const own = step('move', 'bulk', { ...moveOrders, select: ordersWhere('id = 2') }, {});
    model.will(
      json({ reason: 'First', restatement: 'Orders move.', add: [find, move] }),
      json({ reason: 'As asked', add: [{ ...own, replaces: 'move' }] }),
    );
    const { id } = await project.client.plan.start({ goal: 'Move' }, { id: project.newId() });
    await as('ben').plan.say(id, 'Only order 2');
    await approve('cem', id);
    await cannotApprove('ben', id);

    await as('dan').plan.revise(id, { reason: 'Mine', add: [{ ...own, replaces: 'move' }] }, { role: 'agent' });
    const { run } = await approve('cem', id);
    await cannotApprove('dan', id);
    expect((await project.client.history(run?.id ?? '')).author).toBe('dan');
  });

  it('whoever has widened the preview of a run cannot approve it', async () => {
    const { id } = await project.client.run({ ...moveOrders, select: ordersWhere('id = 1') }, { id: project.newId() });
    const preview = await project.accept(await as('ben').amend(id, { include: 'id = 5' }));
    await expect(as('ben').approve(id, digestOf(preview))).rejects.toThrow('ben corrected it');
    await as('cem').approve(id, digestOf(preview));
    await project.client.wait(id);
    expect(await project.shop.moved()).toEqual([1, 5]);
  });
});

it("changes a plan's digest with its content", async () => {
  const other = await createProject({ orders: 5 });
  const { id } = await Planned.start(project, [find, move]);
  const seen = digestOf(await project.client.plan.show(id));
  await project.client.plan.stop(id, { undo: false });
  await project.temporal.workflow.getHandle(id).result();

  const steps = [step('find', 'query', ordersWhere('id <= 5')), move];
  await other.client.plan.start({ goal: 'Move the orders', steps }, { id });
  await expect(other.client.plan.approve(id, seen)).rejects.toMatchObject({ code: 'stale' });
  expect(await other.client.plan.show(id)).toMatchObject({ approvedBy: null });
});
