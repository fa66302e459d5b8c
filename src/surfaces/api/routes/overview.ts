import { z } from 'zod';
import { HoldpointError } from '../../../domain/errors.js';
import { busyPlanStates, planStates } from '../../../domain/plan/situation.js';
import { hasEnded } from '../../../domain/plan/status.js';
import { activeStates, endStates, runStates } from '../../../domain/run/run.js';
import { planOutlineSchema, planPageSchema, stepViewSchema } from '../../schemas/plans.js';
import { runPageSchema } from '../../schemas/runs.js';
import type { Router } from '../router.js';

const look = { method: 'get', role: 'view' } as const;
const limit = 1000;
const askingRunStates = runStates.filter((state) => !activeStates.includes(state) && !endStates.includes(state));
const askingPlanStates = planStates.filter((state) => !busyPlanStates.includes(state) && !hasEnded({ state }));

function newestFirst<Listed extends { createdAt: string }>(lists: Listed[][]): Listed[] {
  return lists.flat().sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

/** Views that spare a page from reading everything. */
export function addOverviewRoutes(router: Router): void {
  router.add(
    {
      ...look,
      name: 'listWaiting',
      path: '/waiting',
      summary: "The runs and plans that need a person. A waiting plan stands for its steps' runs",
      answer: z.object({ runs: runPageSchema.shape.runs, plans: planPageSchema.shape.plans }),
    },
    async ({ client }) => {
      const plans = newestFirst(await Promise.all(askingPlanStates.map((state) => client.plan.list({ state, limit }))));
      const runs = newestFirst(await Promise.all(askingRunStates.map((state) => client.runs({ state, limit }))));
      const planIds = new Set(plans.map(({ id }) => id));
      return { plans, runs: runs.filter(({ id }) => !planIds.has(/^(.*)\.[\w-]+\.\d+$/.exec(id)?.[1] ?? '')) };
    },
  );
  router.add(
    {
      ...look,
      name: 'getPlanOutline',
      path: '/plans/{id}/outline',
      summary: "The plan without its steps' inputs and outputs",
      answer: planOutlineSchema,
    },
    async ({ client, param }) => {
      const plan = await client.plan.show(param('id'));
      return { ...plan, steps: plan.steps.map(({ input, filledInput, output, ...step }) => step) };
    },
  );
  router.add(
    { ...look, name: 'getStep', path: '/plans/{id}/steps/{number}', summary: 'One step', answer: stepViewSchema },
    async ({ client, param }) => {
      const step = (await client.plan.show(param('id'), { full: true })).steps.find(
        ({ number }) => `${number}` === param('number'),
      );
      if (step) return step;
      throw new HoldpointError('not_found', `The plan has no step with the number ${JSON.stringify(param('number'))}.`);
    },
  );
  router.add(
    {
      ...look,
      name: 'getTemporalLink',
      path: '/temporal-link',
      summary: 'The page of a run or plan in the Temporal UI, if that is known',
      query: z.strictObject({ id: z.string() }),
      answer: z.object({ url: z.string().nullable() }),
    },
    async ({ client, query }) => ({ url: client.temporalUrl(query.id) }),
  );
}
