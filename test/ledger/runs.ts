import { definitionSchema } from '../../src/domain/run/definition.js';
import { type Item, move, noCounts, settled } from '../../src/domain/run/item.js';
import type { Run } from '../../src/domain/run/run.js';
import type { Ledger } from '../../src/ledger/ledger.js';
import { job, runIn } from '../domain/runs.js';

export const definition = definitionSchema.parse({
  job,
  params: {},
  author: 'ana',
  source: { table: null, columns: [], key: ['id'] },
  startedAt: '2026-01-01T00:00:00.000Z',
  lookups: [],
  groupBy: null,
  target: null,
  outlet: null,
});

export async function addRun(
  ledger: Ledger,
  id: string,
  items: Item[] = [],
  facts: Partial<Run> = {},
  select = job.select,
): Promise<boolean> {
  const run = runIn('running', { id, counts: noCounts(), remaining: 0, ...facts });
  const created = await ledger.create(
    run,
    { ...definition, job: { ...job, select } },
    { filter: [], set: { address: 'new' } },
  );
  await ledger.change(id, (tx) => tx.addItems(items));
  return created;
}

export const finish = (item: Item) => move(item, settled(item, 'done'));
export const message = (id: string) => ({ id, actor: 'ana', text: 'stop' });
