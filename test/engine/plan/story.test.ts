import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import type { PlanSpec } from '../../../src/domain/plan/spec.js';
import { type Mailpit, startMailpit } from '../../support/mailpit.js';
import { cancelledIds, dialects, newAddress, useProject } from '../../support/project.js';

let mailpit: Mailpit;
beforeAll(async () => {
  mailpit = await startMailpit();
});
afterAll(() => mailpit.stop());

const moveAndTell: PlanSpec = {
  goal: "Move ACME's orders and tell each customer once",
  steps: [
    { id: 'find', tool: 'query', why: 'Find them', input: { from: 'shop.orders', where: "customer = 'ACME'" } },
    {
      id: 'move',
      tool: 'bulk',
      why: 'Move them',
      input: { select: { step: 'find' }, update: { set: { address: newAddress } } },
    },
    {
      id: 'tell',
      tool: 'send',
      why: 'Tell them',
      input: {
        select: { step: 'move', groupBy: 'customer_id' },
        via: 'mail',
        to: 'customer{{ customer_id }}@example.test',
        subject: '{{ steps.move.counts.done }} orders moved by {{ run.id }}',
        text: '{{ items | map: "id" | join: "," }}',
      },
    },
  ],
};

describe.each(dialects)('move the orders, then mail those customers, on %s', (target) => {
  const project = useProject({ target });
  beforeEach(async () => {
    await mailpit.clear();
    const mail = { type: 'smtp', url: `smtp://127.0.0.1:${mailpit.smtpPort}`, from: 'shop@example.test' };
    project.configure({ connections: { mail } });
  });

  const approve = async (id: string, kind: string, step: string | null = null) => {
    const { awaiting } = await project.client.plan.wait(id);
    expect(awaiting).toMatchObject({ kind, step });
    await project.client.plan.approve(id, { digest: awaiting?.digest ?? '' });
  };
  const mailedOrders = async () => {
    const texts = await Promise.all((await mailpit.mails()).map(async ({ ID }) => (await mailpit.read(ID)).Text));
    return texts.flatMap((text) => text.trim().split(',').map(Number)).sort((a, b) => a - b);
  };
  const oncePerCustomer = { 'customer1@example.test': 1, 'customer2@example.test': 1 };

  it('takes a correction in the middle, and mails nobody about an excluded order', async () => {
    const { plan } = project.client;
    const hold = project.hold(39);
    const { id, irreversible } = await plan.start(moveAndTell, { id: project.newId() });
    expect(irreversible).toEqual(['tell']);
    await approve(id, 'plan');
    await approve(id, 'step', 'move');
    await hold.reached();
    await plan.say(id, 'that should have excluded cancelled orders');
    hold.release();
    expect((await plan.wait(id)).run?.proposal?.impact).toMatchObject({ undo: 6 });
    expect(await project.shop.moved()).toHaveLength(38);
    await approve(id, 'resume', 'move');
    await approve(id, 'step', 'tell');

    const { awaiting } = await plan.wait(id);
    expect((await plan.accept(id, { digest: awaiting?.digest ?? '' })).clean).toBe(true);
    const moved = await project.shop.moved();
    expect(moved).toHaveLength(35);
    expect(await mailpit.counts()).toEqual(oncePerCustomer);
    expect(await mailedOrders()).toEqual(moved);
  });

  if (target !== 'sqlite') return;

  it('previews the mails anew after a correction that comes once the move is done', async () => {
    const { plan } = project.client;
    const { id } = await plan.start(moveAndTell, { id: project.newId() });
    await approve(id, 'plan');
    await approve(id, 'step', 'move');
    const stale = await plan.wait(id);
    await plan.say(id, "exclude status = 'cancelled'");
    const direct = project.client.approve(stale.run?.id ?? '', { digest: stale.run?.awaiting?.digest ?? '' });
    await expect(direct).rejects.toThrow(/does not ask for this step/);
    await approve(id, 'resume', 'move');
    await plan.wait(id);
    await expect(plan.approve(id, { digest: stale.awaiting?.digest ?? '' })).rejects.toMatchObject({ code: 'stale' });
    await approve(id, 'step', 'tell');
    await plan.wait(id);
    expect((await mailedOrders()).filter((order) => cancelledIds.includes(order))).toEqual([]);
    expect(await mailpit.counts()).toEqual(oncePerCustomer);
  });

  it('undoes the move on a rewind, keeps the mails as sent, and sends none again although their text changes', async () => {
    const { plan } = project.client;
    const original = await project.shop.orders();
    const { id } = await plan.start(moveAndTell, { id: project.newId() });
    await approve(id, 'plan');
    await approve(id, 'step', 'move');
    await approve(id, 'step', 'tell');
    await plan.wait(id);
    await plan.rewind(id, { to: 'find', undo: true });
    const rewound = await plan.wait(id);
    expect(await project.shop.orders()).toEqual(original);
    expect(rewound.steps.map(({ state }) => state)).toEqual(['done', 'invalid', 'invalid']);
    expect(rewound.steps[2]?.traces).toMatchObject([{ reach: 'irreversible', done: 2 }]);

    await plan.edit(id, 'find', { input: { from: 'shop.orders', where: "customer = 'ACME' and status = 'open'" } });
    await approve(id, 'plan');
    await approve(id, 'step', 'move');
    expect((await plan.wait(id)).run?.counts).toMatchObject({ pending: 0, duplicate: 2 });
    await approve(id, 'step', 'tell');
    await plan.wait(id);
    await plan.stop(id, { undo: true });
    const stopped = await plan.wait(id);
    expect(stopped.state).toBe('stopped');
    expect(await project.shop.orders()).toEqual(original);
    expect(await mailpit.counts()).toEqual(oncePerCustomer);
  });
});
