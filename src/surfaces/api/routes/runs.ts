import { z } from 'zod';
import type { RunOptions, RunView } from '../../../client.js';
import { scalarSchema } from '../../../domain/run/correction.js';
import { runStateSchema } from '../../../domain/run/run.js';
import {
  confinedJobSchema,
  historySchema,
  progressSchema,
  runPageSchema,
  runViewSchema,
  viewQuery,
} from '../../schemas/runs.js';
import { demandRole } from '../access.js';
import { repeatHeaders, repeatKeyOf } from '../repeats.js';
import type { Call, Router } from '../router.js';
import { stillAtWork, waitQuery, withinTimeout } from '../waiting.js';

export const startSchema = z.strictObject({
  id: z.string().optional().meta({ description: 'The same id with the same job and parameters joins that run.' }),
  params: z.record(z.string(), scalarSchema).optional(),
  yes: z.boolean().optional().meta({ description: 'Approve reversible work unseen. Needs the role `approve`.' }),
  dryRun: z.boolean().optional().meta({ description: 'Only preview, and leave no run.' }),
});

export const pageQuery = z.strictObject({
  after: z
    .string()
    .regex(/^\P{Cc}+$/u, 'give the `next` of the page before')
    .optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

export const startRoute = {
  method: 'post',
  role: 'propose',
  query: waitQuery,
  headers: repeatHeaders,
  answer: runViewSchema,
  statuses: { 200: 'A dry run, or the run that has this id already.', 201: 'A new run.', ...stillAtWork },
} as const;

/** Answers with the preview, or with `yes` once the run is approved. */
export async function start(
  call: Call<z.infer<typeof waitQuery>, z.infer<typeof startSchema>>,
  run: (options: RunOptions) => Promise<RunView>,
): Promise<RunView> {
  const { params, yes, dryRun } = call.body;
  if (yes) demandRole(call.caller, 'approve');
  const key = repeatKeyOf(call);
  const id = call.body.id ?? (key && `run-${key}`);
  const options: RunOptions = { id, params, yes, dryRun, detach: true, onCreated: () => call.http.status(201) };
  // A time-out would drop the `yes`.
  return yes ? run(options) : withinTimeout(call, (waiting) => run({ ...options, ...waiting }));
}

export function addRunRoutes(router: Router): void {
  router.add(
    {
      ...startRoute,
      name: 'startRun',
      path: '/runs',
      summary: 'Preview a job. Nothing is written until the run is approved',
      body: startSchema.extend({ job: confinedJobSchema }),
    },
    (call) => start(call, (options) => call.client.run(call.body.job, options)),
  );

  const look = { method: 'get', role: 'view' } as const;
  router.add(
    {
      ...look,
      name: 'listRuns',
      path: '/runs',
      summary: 'List the runs, newest first',
      query: pageQuery.extend({ state: runStateSchema.optional() }),
      answer: runPageSchema,
    },
    async ({ client, query }) => {
      const found = await client.runs({ ...query, limit: query.limit + 1 });
      const runs = found.slice(0, query.limit);
      return { runs, next: found.length > runs.length ? (runs.at(-1)?.id ?? null) : null };
    },
  );
  router.add(
    {
      ...look,
      name: 'getRun',
      path: '/runs/{id}',
      summary: "A run's status and report",
      query: viewQuery,
      answer: runViewSchema,
    },
    ({ client, param, query }) => client.status(param('id'), { full: query.full === 'true' }),
  );
  router.add(
    { ...look, name: 'getProgress', path: '/runs/{id}/progress', summary: 'Only the counts', answer: progressSchema },
    ({ client, param }) => client.progress(param('id')),
  );
  router.add(
    {
      ...look,
      name: 'waitForRun',
      path: '/runs/{id}/wait',
      summary: 'Wait until the run has ended or needs a person',
      query: waitQuery,
      answer: runViewSchema,
      statuses: { 200: 'The run is at rest.', ...stillAtWork },
    },
    (call) => withinTimeout(call, (waiting) => call.client.wait(call.param('id'), waiting)),
  );
  router.add(
    {
      ...look,
      name: 'getHistory',
      path: '/runs/{id}/history',
      summary: 'Who started the run, wrote to it and decided',
      answer: historySchema,
    },
    ({ client, param }) => client.history(param('id')),
  );
}
