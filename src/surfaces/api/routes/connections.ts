import { connectionsSchema, tableSchema, tablesSchema, tasksSchema } from '../../schemas/runs.js';
import type { Router } from '../router.js';

const look = { method: 'get', role: 'view' } as const;

export function addConnectionRoutes(router: Router): void {
  router.add(
    { ...look, name: 'listConnections', path: '/connections', summary: 'What jobs reach', answer: connectionsSchema },
    async ({ client }) => ({ connections: await client.connections() }),
  );
  router.add(
    { ...look, name: 'listTasks', path: '/tasks', summary: "The user's own tasks and tools", answer: tasksSchema },
    async ({ client }) => ({ tasks: await client.tasks() }),
  );
  router.add(
    {
      ...look,
      name: 'listTables',
      path: '/connections/{name}/tables',
      summary: 'The tables that jobs may use',
      answer: tablesSchema,
    },
    async ({ client, param }) => ({ tables: await client.tables(param('name')) }),
  );
  router.add(
    {
      ...look,
      name: 'getTable',
      path: '/connections/{name}/tables/{table}',
      summary: "A table's key and columns",
      answer: tableSchema,
    },
    ({ client, param }) => client.table(param('name'), param('table')),
  );
}
