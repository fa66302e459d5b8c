import pg from 'pg';
import { expect, it, onTestFinished, vi } from 'vitest';
import { pendingItem } from '../domain/runs.js';
import { hasPostgres } from '../support/postgres.js';
import { directly, emptyPlace, open } from './ledgers.js';
import { addRun, finish } from './runs.js';

it.runIf(hasPostgres)('reads no whole run to find an item, though most runs on PostgreSQL are tiny', async () => {
  const place = await emptyPlace('postgres');
  const ledger = await open(place);
  await addRun(ledger, 'large', [pendingItem()]);
  await directly(
    place,
    `do $$ begin
      insert into runs (id, state, facts, listed, created_at, updated_at)
        select n, state, facts, listed, created_at, updated_at from runs, generate_series(1, 5000) as n;
      insert into items (run_id, position, key, row_id, version, state, facts, frozen, effect_id)
        select case when n <= 5000 then n::text else 'large' end, n, to_json(n::text), n, version, state, facts, frozen, n
        from items, generate_series(1, 10000) as n;
      analyze;
    end $$`,
  );

  const spy = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => spy.mockRestore());
  await ledger.change('large', async (tx) => {
    await tx.items.withKeys(['9000']);
    await tx.items.onRows(['9000']);
    await tx.moveAll((await tx.items.at([9000, 9001, 9002])).map(finish));
    await tx.items.journalAfter({ position: 0, version: 0 }, 10);
  });
  const statements = spy.mock.calls
    .map(([query], index) => ({
      ...(query as unknown as pg.QueryConfig),
      client: spy.mock.contexts[index] as pg.Client,
    }))
    .filter(({ text }) => text?.includes('items'));
  expect(statements).toHaveLength(5);
  for (const { client, name, values = [] } of statements) {
    const { rows } = await client.query(`explain execute ${name} (${values.map(() => 'null')})`);
    expect(rows.map((row) => row['QUERY PLAN']).join('\n')).not.toContain('Index Cond: (run_id = $1)');
  }
});
