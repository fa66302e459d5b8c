import { z } from 'zod';
import type { JournalPage } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import type { ItemFilter } from '../../../domain/report/report.js';
import { formatJournal, formatPage, itemPages } from '../../present/items.js';
import {
  itemFilterSchema,
  itemPageSchema,
  itemRowSchema,
  journalPageSchema,
  journalSchema,
} from '../../schemas/runs.js';
import { cursor, pageQuery } from '../conventions.js';
import type { Call, Router } from '../router.js';

const mediaTypes = { csv: 'text/csv', jsonl: 'application/x-ndjson' };
const formatSchema = z.enum(['csv', 'jsonl']).default('csv');
const media = Object.values(mediaTypes);
const search = z.string().optional().meta({
  description:
    "Text in a line's key, event, values or notes, or in what its item sends. The item with that very key comes first.",
});

export function addItemRoutes({ get }: Router): void {
  get('listItems', '/runs/{id}/items', "A page of the run's items, or of what the open proposal would do to them", {
    query: z.strictObject({
      ...itemFilterSchema.shape,
      after: cursor.default(0),
      skip: cursor.optional().meta({ description: 'Items to pass over first.' }),
      limit: pageQuery.shape.limit,
      records: z.enum(['true', 'false']).optional().meta({ description: 'Add the fields of each selected record.' }),
    }),
    answer: itemPageSchema,
  }).handle(({ client, id, query }) => client.itemPage(id, { ...oneFilter(query), records: query.records === 'true' }));

  get('exportItems', '/runs/{id}/export', 'All items as one file', {
    query: z.strictObject({ ...itemFilterSchema.shape, format: formatSchema }),
    media,
  }).handle((call) => {
    const { format, ...filter } = oneFilter(call.query);
    async function* pages(): AsyncGenerator<string> {
      for await (const page of itemPages(call.client, call.id, filter)) yield formatPage(format, page, page.isFirst);
    }
    return download(call, call.id, format, pages());
  });

  get('getJournal', '/runs/{id}/journal', 'All that has happened to one item', {
    query: z.strictObject({ key: z.string() }),
    answer: journalSchema,
  }).handle(async ({ client, id, query }) => ({ lines: await client.journal(id, query.key) }));

  get('getItemRow', '/runs/{id}/row', "The table and key of an item's row, as `/audit` takes them", {
    query: z.strictObject({ key: z.string() }),
    answer: itemRowSchema,
  }).handle(async ({ client, id, query }) => ({ row: await client.rowOf(id, query.key) }));

  const summary = "A page of the whole run's journal, item by item. In a search, a page before the last may be empty";
  get('searchJournal', '/runs/{id}/journal/search', summary, {
    query: z.strictObject({ search, after: z.string().optional() }),
    answer: journalPageSchema,
  }).handle(({ client, id, query }) => client.journalPage(id, query));

  get('exportJournal', '/runs/{id}/journal/export', 'The journal as one file', {
    query: z.strictObject({ search, format: formatSchema }),
    media,
  }).handle((call) => {
    const { search, format } = call.query;
    async function* pages(): AsyncGenerator<string> {
      for (let after: string | null | undefined; after !== null; ) {
        const page: JournalPage = await call.client.journalPage(call.id, { search, after });
        yield formatJournal(format, page, after === undefined);
        after = page.next;
      }
    }
    return download(call, `${call.id}-journal`, format, pages());
  });
}

function oneFilter<Filter extends ItemFilter>(filter: Filter): Filter {
  if (filter.state && filter.change) throw badInput('Give either `state` or `change`, not both.');
  return filter;
}

/** Answers with a file that is written a page at a time, as fast as the caller reads it. */
async function download(
  { http }: Call,
  name: string,
  format: keyof typeof mediaTypes,
  pages: AsyncGenerator<string>,
): Promise<Response> {
  // Read before the answer begins, so that a refusal still gets its status.
  const first = await pages.next();
  const file = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.from(first.value ?? '')),
    async pull(controller) {
      const { done, value } = await pages.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
  return http.body(file, 200, {
    'content-type': `${mediaTypes[format]}; charset=utf-8`,
    'content-disposition': `attachment; filename="${name.replace(/[^\w.-]/g, '_')}.${format}"`,
  });
}
