import { savedJobsSchema } from '../../schemas/runs.js';
import type { Router } from '../router.js';
import { start, startRoute, startSchema } from './runs.js';

export function addJobRoutes(router: Router): void {
  router.add(
    {
      name: 'listJobs',
      method: 'get',
      path: '/jobs',
      summary: 'The saved jobs and their parameters',
      role: 'view',
      answer: savedJobsSchema,
    },
    async ({ client }) => ({ jobs: await client.savedJobs() }),
  );
  router.add(
    { ...startRoute, name: 'startJob', path: '/jobs/{name}/runs', summary: 'Preview a saved job', body: startSchema },
    (call) => start(call, (options) => call.client.runSaved(call.param('name'), options)),
  );
}
