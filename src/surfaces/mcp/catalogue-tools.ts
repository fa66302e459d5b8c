import { z } from 'zod';
import { jobGuide, languageGuide, planGuide } from '../../domain/agent-guide.js';
import { builtInTools } from '../../domain/plan/spec.js';
import { idSchema, offsetPaging, pageOf, type Toolbox } from './toolbox.js';

export function addCatalogueTools({ client, tool }: Toolbox): void {
  tool('list_connections', {
    description: 'The databases, mail providers and HTTP services that jobs and plans can reach.',
    does: 'reads',
    input: z.strictObject(offsetPaging),
  }).handle(async (paging) => pageOf(await client.connections(), paging, (connections) => ({ connections })));
  tool('list_tables', {
    description: 'The tables of a database connection that jobs may use.',
    does: 'reads',
    input: z.strictObject({ connection: idSchema, ...offsetPaging }),
  }).handle(async ({ connection, ...paging }) =>
    pageOf(await client.tables(connection), paging, (tables) => ({ tables })),
  );
  tool('describe_table', {
    description: "A table's key and columns, and which of them a job may set. It gives no rows.",
    does: 'reads',
    input: z.strictObject({ connection: idSchema, table: idSchema, ...offsetPaging }),
  }).handle(async ({ connection, table, ...paging }) => {
    const view = await client.table(connection, table);
    return pageOf(view.columns, paging, (columns) => ({ ...view, columns }));
  });
  tool('list_tools', {
    description:
      "How to write a job and a plan, the built-in tools of a plan's steps, and the user's own tools and tasks with their inputs. Read it before you propose anything.",
    does: 'reads',
    input: z.strictObject(offsetPaging),
  }).handle(async (paging) => {
    const guide = { builtInTools, jobs: jobGuide, plans: planGuide, conditionsAndTemplates: languageGuide };
    return pageOf(await client.tasks(), paging, (own) => ({ ...(paging.after === 0 && guide), toolsAndTasks: own }));
  });
}
