import { describe, expect, it } from 'vitest';
import { connect } from '../../../src/runtime/connect.js';
import { useProject } from '../../support/project.js';
import { api, eventsOf, threeOrders, tokens, useServer } from './server.js';

const project = useProject({ config: { api } });
const server = useServer(project);

const spec = {
  goal: 'Move three orders',
  steps: [
    { id: 'find', tool: 'query', why: 'Find them', input: threeOrders.select },
    {
      id: 'move',
      tool: 'bulk',
      why: 'Move them',
      input: { select: { step: 'find' }, update: { set: { address: 'x' } } },
    },
  ],
};

describe('plans over HTTP', () => {
  it('are proposed and changed by one role and decided by another, with a stream of their states', async () => {
    const id = project.newId();
    const plan = `/plans/${id}`;
    const rest = async () => (await server.get('vic', `${plan}/wait`)).body;
    const started = await server.post('pat', '/plans', { id, plan: spec });
    expect(started).toMatchObject({ status: 201, body: { awaiting: { kind: 'plan' } } });
    expect((await server.post('pat', '/plans', { id, plan: spec })).status).toBe(200);
    const stream = await server.request('vic', `${plan}/events`, { headers: { accept: 'text/event-stream' } });

    const broken = await server.post('pat', `${plan}/drop`, { step: 'find' });
    expect(broken).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining('move needs the output of find') },
    });
    const last = await server.post('pat', `${plan}/move`, { step: 'find', before: null });
    expect([last.status, last.body.detail]).toEqual([409, expect.stringContaining('which would not come before it')]);
    const input = { from: 'shop.orders', where: 'id <= 2' };
    const edit = () => server.post('pat', `${plan}/edit`, { step: 'find', input }, { 'idempotency-key': 'edit' });
    await edit();
    const { awaiting, steps } = (await edit()).body;
    expect(steps).toHaveLength(3);
    for (const verb of ['approve', 'resume', 'answer', 'settle', 'rewind', 'stop', 'accept', 'decide']) {
      expect((await server.post('pat', `${plan}/${verb}`, { digest: awaiting.digest })).status, verb).toBe(403);
    }
    const stale = await server.post('ada', `${plan}/approve`, { digest: started.body.awaiting.digest });
    expect(stale.body.code).toBe('stale');

    for (const kind of ['plan', 'step', 'acceptance']) {
      const { awaiting, report } = await rest();
      expect(awaiting.kind).toBe(kind);
      expect((await server.post('ada', `${plan}/decide`, report.choices[0].command)).status).toBe(200);
    }
    const states = [];
    for await (const { id, data } of eventsOf(stream)) if (id) states.push(data.status?.state);
    expect(states.slice(-2)).toEqual(['awaiting_acceptance', 'accepted']);
    expect(await project.shop.writes()).toEqual([1, 2]);
    expect((await server.get('vic', '/openapi.json')).body.components.schemas.Plan.properties).toHaveProperty('steps');
  });

  it.each([
    [{ plan: 'holdpoint.yaml' }, 'plan: must be a set of keys'],
    [{ plan: { ...spec, steps: [{ ...spec.steps[0], input: { file: 'shop.db' } }] } }, 'a plan names no path'],
    [{ goal: 'Move them' }, 'none is configured'],
    [{}, 'give either `plan` or `goal`'],
  ])('refuse %j', async (body, detail) => {
    const answer = await server.post('pat', '/plans', body);
    expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringContaining(detail) } });
  });

  it('look the same to a remote client as to a local one', async () => {
    const { plan } = await connect({ server: server.url, token: tokens.ada.token });
    const local = project.client.plan;
    const { id, awaiting } = await plan.start(spec, { id: project.newId() });
    await plan.approve(id, { digest: awaiting?.digest ?? '' });
    const hold = project.hold(2);
    await plan.approve(id, { digest: (await plan.wait(id)).awaiting?.digest ?? '' });
    await hold.reached();
    await expect(plan.wait(id, { timeoutMs: 0 })).rejects.toMatchObject({ code: 'timeout' });
    await plan.say(id, 'hold on');
    expect(await plan.wait(id, { onProgress: () => hold.release() })).toEqual(await local.show(id));
    await plan.stop(id, { undo: true });
    expect((await plan.wait(id)).state).toBe('stopped');
    expect(await project.shop.writes()).toEqual([1, 1]);
    expect(await plan.log(id, 1)).toEqual(await local.log(id, 1));
    expect(await plan.events(id)).toEqual(await local.events(id));
    expect(await plan.list()).toEqual(await local.list());
  });
});
