import { expect, it } from 'vitest';
import type { StepSpec } from '../../../src/domain/plan/spec.js';
import { plug, timing, useMailpit } from '../../support/mailing.js';
import { ask, find, move, ordersWhere, Planned, tell } from '../../support/planning.js';
import { createProject } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();

it('plans at each of their stops survive kill -9, and nothing is written or sent twice', async () => {
  const project = await createProject({ worker: false, config: { timing: { ...timing, heartbeatTimeout: '3s' } } });
  const out = await startSmtpProxy(mailpit());
  plug(project, { out });
  const worker = await project.spawnWorker();

  const moving = (order: number) => ({ ...move, input: { ...move.input, select: ordersWhere(`id = ${order}`) } });
  const standAt = async (steps: StepSpec[], questions: string[], then?: (plan: Planned) => Promise<unknown>) => {
    const plan = await Planned.start(project, steps);
    await plan.through(...questions);
    await then?.(plan);
    return plan;
  };
  const holds: { release(): void }[] = [];
  const holdAt = async (order: number, act: () => Promise<unknown>) => {
    const hold = project.hold(order);
    holds.push(hold);
    await act();
    await hold.reached();
  };
  const [approval, question, preview, paused, acceptance, writing, sending, rewinding] = await Promise.all([
    standAt([moving(11)], []),
    standAt([ask], ['plan']),
    standAt([moving(12)], ['plan']),
    standAt([find], ['plan'], ({ client, id }) => client.say(id, 'wait')),
    standAt([find], ['plan']),
    standAt([moving(13)], ['plan'], (plan) => holdAt(13, () => plan.approve('move'))),
    standAt([{ ...tell, input: { ...tell.input, select: ordersWhere('id <= 3') } }], ['plan'], async (plan) => {
      const hold = out.faults.hold('after', { to: plan.to(2) });
      holds.push({ release: hold.drop });
      await plan.approve('tell');
      await hold.reached;
    }),
    standAt([moving(14)], ['plan', 'move'], ({ client, id }) =>
      holdAt(14, () => client.rewind(id, { to: null, undo: true })),
    ),
  ]);
  const resting = [approval, question, preview, paused, acceptance];
  const awaited = () => Promise.all(resting.map(async (plan) => (await plan.wait()).awaiting));
  const before = await awaited();
  expect(before.map((awaiting) => awaiting?.kind)).toEqual(['plan', 'question', 'step', 'resume', 'acceptance']);

  await worker.kill();
  for (const hold of holds) hold.release();
  await project.startWorker();

  expect(await awaited()).toEqual(before);
  await Promise.all([
    approval.approve('plan', 'move'),
    question.client.answer(question.id, 'ask', 'Pier 4'),
    preview.approve('move'),
    paused.client.resume(paused.id),
  ]);
  for (const plan of [...resting, writing, sending]) {
    const { awaiting } = await plan.wait();
    expect((await plan.client.accept(plan.id, { digest: awaiting?.digest ?? '' })).clean).toBe(true);
  }
  expect(await rewinding.outline()).toEqual(['move invalid']);
  expect((await project.shop.writes()).sort()).toEqual([11, 12, 13, 14, 14]);
  expect(await project.shop.moved()).toEqual([11, 12, 13]);
  expect(await sending.received(out)).toEqual([1, 1, 1]);
}, 300_000);
