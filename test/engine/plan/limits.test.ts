import { expect, it } from 'vitest';
import { ordersWhere, Planned, step } from '../../support/planning.js';
import { range, useProject } from '../../support/project.js';

const project = useProject({ orders: 1 });
const queries = (count: number) => range(1, count).map((number) => step(`s${number}`, 'query', ordersWhere('id = 1')));

it('finishes 500 steps, and keeps each history short', { timeout: 600_000 }, async () => {
  const plan = await Planned.start(project, queries(500));
  expect(await plan.through('plan')).toMatchObject({ state: 'awaiting_acceptance', done: 500 });
  const lengths: number[] = [];
  for (let execution: string | undefined; execution !== ''; ) {
    const events = (await project.temporal.workflow.getHandle(plan.id, execution).fetchHistory()).events ?? [];
    lengths.push(events.length);
    execution = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? '';
  }
  expect(Math.max(...lengths)).toBeLessThan(1600);
  expect(lengths.length).toBeGreaterThan(1);
});

it('refuses more than 1,000 steps by name', async () => {
  await expect(Planned.start(project, queries(1001))).rejects.toThrow(/a plan may have 1,?000 steps at most/);
});
