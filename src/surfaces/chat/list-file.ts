import type { Client, ItemPage } from '../../client.js';
import { HoldpointError } from '../../domain/errors.js';
import type { ItemList } from '../../domain/report/report.js';
import { formatPage } from '../present/items.js';
import type { TextFile } from './platform.js';

/** The file is held in memory, and a Telegram bot may send 50 MB. */
const mostCharacters = 10_000_000;

export interface ListFile extends TextFile {
  rows: number;
  isCut: boolean;
}

/** The whole list as CSV, or as much as fits. Null if the run has moved on, and the list is gone. */
export async function listFile(client: Client, runId: string, { filter }: ItemList): Promise<ListFile | null> {
  // Without the byte order mark, Excel misreads UTF-8.
  let content = '\ufeff';
  let rows = 0;
  let after: number | null = 0;
  try {
    while (after !== null && content.length < mostCharacters) {
      const page: ItemPage = await client.itemPage(runId, { ...filter, after });
      content += formatPage('csv', page, after === 0);
      rows += page.items.length;
      after = page.next;
    }
  } catch (error) {
    if (error instanceof HoldpointError && error.code === 'refused') return null;
    throw error;
  }
  const name = fileName(runId, `${filter.change ?? filter.state}.csv`);
  return rows === 0 ? null : { name, content, rows, isCut: after !== null };
}

export function fileName(id: string, ending: string): string {
  return `${id.replace(/[^\w-]/g, '_')}-${ending}`;
}
