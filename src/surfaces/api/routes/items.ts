import { z } from 'zod';
import type { ItemPage } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import type { ItemFilter } from '../../../domain/report/report.js';
import { formatPage } from '../../present/items.js';
import { itemFilterSchema, itemPageSchema, journalSchema } from '../../schemas/runs.js';
import { download, formatSchema, mediaTypes } from '../download.js';
import type { Router } from '../router.js';

const look = { method: 'get', role: 'view' } as const;

function oneFilter<Filter extends ItemFilter>(filter: Filter): Filter {
  if (filter.state && filter.change) throw badInput('Give either `state` or `change`, not both.');
  return filter;
}

export function addItemRoutes(router: Router): void {
  router.add(
    {
      ...look,
      name: 'listItems',
      path: '/runs/{id}/items',
      summary: "A page of the run's items, or of what the open proposal would do to them",
      query: z.strictObject({
        ...itemFilterSchema.shape,
        after: z.coerce.number().pipe(z.int32().min(0)).default(0),
        skip: z.coerce.number().pipe(z.int32().min(0)).optional().meta({ description: 'Items to pass over first.' }),
        limit: z.coerce.number().int().min(1).max(1000).default(100),
      }),
      answer: itemPageSchema,
    },
    ({ client, param, query }) => client.itemPage(param('id'), oneFilter(query)),
  );

  router.add(
    {
      ...look,
      name: 'exportItems',
      path: '/runs/{id}/export',
      summary: 'All items as one file',
      query: z.strictObject({ ...itemFilterSchema.shape, format: formatSchema }),
      media: Object.values(mediaTypes),
    },
    (call) => {
      const { format, ...filter } = oneFilter(call.query);
      async function* pages(): AsyncGenerator<string> {
        for (let after: number | null = 0; after !== null; ) {
          const page: ItemPage = await call.client.itemPage(call.param('id'), { ...filter, after });
          yield formatPage(format, page, after === 0);
          after = page.next;
        }
      }
      return download(call, call.param('id'), format, pages());
    },
  );

  router.add(
    {
      ...look,
      name: 'getJournal',
      path: '/runs/{id}/journal',
      summary: 'All that has happened to one item',
      query: z.strictObject({ key: z.string() }),
      answer: journalSchema,
    },
    async ({ client, param, query }) => ({ lines: await client.journal(param('id'), query.key) }),
  );
}
