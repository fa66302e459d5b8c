import { z } from 'zod';
import { busyPlanStates, planStates } from '../../../domain/plan/situation.js';
import { hasEnded } from '../../../domain/plan/status.js';
import { activeStates, endStates, runStates } from '../../../domain/run/run.js';
import { planPageSchema } from '../../schemas/plans.js';
import * as schemas from '../../schemas/runs.js';
import type { Router } from '../router.js';

const limit = 1000;
const askingRunStates = runStates.filter((state) => !activeStates.includes(state) && !endStates.includes(state));
const askingPlanStates = planStates.filter((state) => !busyPlanStates.includes(state) && !hasEnded({ state }));

/** What concerns no single run or plan. */
export function addProjectRoutes({ get }: Router): void {
  /** For a route that takes no query and needs only the role `view`. */
  const look = <Answer>(name: string, path: string, summary: string, answer: z.ZodType<Answer>) =>
    get(name, path, summary, { answer });

  look('listJobs', '/jobs', 'The saved jobs and their parameters', schemas.savedJobsSchema).handle(
    async ({ client }) => ({ jobs: await client.savedJobs() }),
  );
  get('listConnections', '/connections', 'What jobs reach', {
    query: z.object({ kind: z.string().optional().meta({ description: 'Only one kind: database, send or request.' }) }),
    answer: schemas.connectionsSchema,
  }).handle(async ({ client, query }) => ({ connections: await client.connections(query.kind) }));
  look('listTasks', '/tasks', "The user's own tasks and tools", schemas.tasksSchema).handle(async ({ client }) => ({
    tasks: await client.tasks(),
  }));
  look('listTables', '/connections/{name}/tables', 'The tables that jobs may use', schemas.tablesSchema).handle(
    async ({ client, param }) => ({ tables: await client.tables(param('name')) }),
  );
  look('getTable', '/connections/{name}/tables/{table}', "A table's key and columns", schemas.tableSchema).handle(
    ({ client, param }) => client.table(param('name'), param('table')),
  );
  look('getCaller', '/me', "The token's name and role", schemas.callerSchema).handle(async ({ caller }) => caller);
  look('getHealth', '/health', 'Whether Temporal and a worker are up', schemas.healthSchema).handle(({ client }) =>
    client.health(),
  );
  look('getStats', '/stats', 'How many runs were interrupted', schemas.statsSchema).handle(({ client }) =>
    client.stats(),
  );

  get('audit', '/audit', 'Every change of one row across runs, oldest first', {
    query: schemas.rowNameSchema,
    answer: schemas.auditSchema,
  }).handle(({ client, query }) => client.audit(query.table, query.key));

  // Its findings name the server's files and hosts.
  get('doctor', '/doctor', 'Check the set-up', { role: 'approve', answer: schemas.findingsSchema }).handle(
    async ({ client }) => ({ findings: await client.doctor() }),
  );

  get('listWaiting', '/waiting', "The runs and plans that need a person. A waiting plan stands for its steps' runs", {
    answer: z.object({ runs: schemas.runPageSchema.shape.runs, plans: planPageSchema.shape.plans }),
  }).handle(async ({ client }) => {
    const plans = newestFirst(await Promise.all(askingPlanStates.map((state) => client.plan.list({ state, limit }))));
    const runs = newestFirst(await Promise.all(askingRunStates.map((state) => client.runs({ state, limit }))));
    const planIds = new Set(plans.map(({ id }) => id));
    return { plans, runs: runs.filter(({ id }) => !planIds.has(/^(.*)\.[\w-]+\.\d+$/.exec(id)?.[1] ?? '')) };
  });

  get('getTemporalLink', '/temporal-link', 'The page of a run or plan in the Temporal UI, if that is known', {
    query: z.strictObject({ id: z.string() }),
    answer: z.object({ url: z.string().nullable() }),
  }).handle(async ({ client, query }) => ({ url: client.temporalUrl(query.id) }));
}

function newestFirst<Listed extends { createdAt: string }>(lists: Listed[][]): Listed[] {
  return lists.flat().sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}
