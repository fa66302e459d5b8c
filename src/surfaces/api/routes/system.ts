import { callerSchema, findingsSchema, healthSchema, statsSchema } from '../../schemas/runs.js';
import type { Router } from '../router.js';

const look = { method: 'get', role: 'view' } as const;

export function addSystemRoutes(router: Router): void {
  router.add(
    { ...look, name: 'getCaller', path: '/me', summary: "The token's name and role", answer: callerSchema },
    async ({ caller }) => caller,
  );
  router.add(
    {
      ...look,
      name: 'getHealth',
      path: '/health',
      summary: 'Whether Temporal and a worker are up',
      answer: healthSchema,
    },
    ({ client }) => client.health(),
  );
  router.add(
    { ...look, name: 'getStats', path: '/stats', summary: 'How many runs were interrupted', answer: statsSchema },
    ({ client }) => client.stats(),
  );
  router.add(
    // Its findings name the server's files and hosts.
    { ...look, role: 'approve', name: 'doctor', path: '/doctor', summary: 'Check the set-up', answer: findingsSchema },
    async ({ client }) => ({ findings: await client.doctor() }),
  );
}
