import { z } from 'zod';
import type { JournalPage } from '../../../client.js';
import { csvCell } from '../../present/items.js';
import { printableJson, sideText } from '../../present/json.js';
import { journalPageSchema } from '../../schemas/runs.js';
import { download, formatSchema, mediaTypes } from '../download.js';
import type { Router } from '../router.js';

const look = { method: 'get', role: 'view' } as const;
const search = z.string().optional().meta({ description: "Text in a line's key, event, values or notes." });
const columns = [
  'key',
  'at',
  'event',
  'before',
  'after',
  'note',
  'ref',
  'actor',
  'attempt',
  'inferred',
  'late',
  'output',
] as const;

function csvLine(line: JournalPage['lines'][number]): string {
  const cells = columns.map((column) =>
    column === 'before' || column === 'after' ? sideText(line, column) : (line[column] ?? null),
  );
  return `${cells.map((cell) => csvCell(cell === null || typeof cell === 'string' ? cell : JSON.stringify(cell))).join(',')}\r\n`;
}

export function addJournalRoutes(router: Router): void {
  router.add(
    {
      ...look,
      name: 'searchJournal',
      path: '/runs/{id}/journal/search',
      summary: "A page of the whole run's journal, item by item. In a search, a page before the last may be empty",
      query: z.strictObject({ search, after: z.string().optional() }),
      answer: journalPageSchema,
    },
    ({ client, param, query }) => client.journalPage(param('id'), query),
  );
  router.add(
    {
      ...look,
      name: 'exportJournal',
      path: '/runs/{id}/journal/export',
      summary: 'The journal as one file',
      query: z.strictObject({ search, format: formatSchema }),
      media: Object.values(mediaTypes),
    },
    (call) => {
      const { search, format } = call.query;
      async function* pages(): AsyncGenerator<string> {
        for (let after: string | null | undefined; after !== null; ) {
          const { lines, next }: JournalPage = await call.client.journalPage(call.param('id'), { search, after });
          if (format === 'csv' && after === undefined) yield `${columns.join(',')}\r\n`;
          yield lines.map((line) => (format === 'csv' ? csvLine(line) : `${printableJson(line)}\n`)).join('');
          after = next;
        }
      }
      return download(call, `${call.param('id')}-journal`, format, pages());
    },
  );
}
