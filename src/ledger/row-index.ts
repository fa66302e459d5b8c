// Finds a row's items across runs. `run_tables` lists the runs of each table, and each run has an index of its rows.
import { type RawBuilder, sql } from 'kysely';
import { z } from 'zod';
import { type ChangedTable, changedTableOf } from '../domain/audit/changed-table.js';
import { type Definition, definitionSchema } from '../domain/run/definition.js';
import { type Run, runSchema } from '../domain/run/run.js';
import { parsed } from './rows.js';
import { isSqlite } from './sqlite-work.js';
import { type Db, insertIfNew, pagesOf } from './tables.js';

export interface ItemPlace {
  runId: string;
  position: number;
}

const storedTableSchema = z.tuple([z.string(), z.string(), z.string(), z.array(z.string())]);

function stored({ database, address, name, key }: ChangedTable): string {
  return JSON.stringify([database, address, name, key]);
}

export async function indexRun(db: Db, runId: string, { target }: Pick<Definition, 'target'>): Promise<void> {
  if (target) await insertIfNew(db, 'run_tables', { target: stored(changedTableOf(target)), run_id: runId });
}

export async function indexStoredRuns(db: Db): Promise<void> {
  const all = db.selectFrom('definitions').select(['run_id', 'definition']).orderBy('run_id').limit(100);
  const read = (last?: { run_id: string }) => all.where('run_id', '>', last?.run_id ?? '').execute();
  const schema = definitionSchema.pick({ target: true });
  for await (const rows of pagesOf<{ run_id: string; definition: string }>(read)) {
    for (const { run_id, definition } of rows) await indexRun(db, run_id, parsed(schema, definition));
  }
}

export class RowIndex {
  constructor(private readonly db: Db) {}

  /** It steps through the index from one table to the next, where `distinct` would read every run. */
  async tables(): Promise<ChangedTable[]> {
    const rows = await this.rowsOf(sql<{ target: string }>`with recursive known (target) as (
        select min(target) from run_tables
        union all select (select min(target) from run_tables where target > known.target) from known where target is not null)
      select target from known where target is not null`);
    return rows.map(({ target }) => {
      const [database, address, name, key] = parsed(storedTableSchema, target);
      return { database, address, name, key };
    });
  }

  itemsOn(table: ChangedTable, rowId: string): Promise<ItemPlace[]> {
    // Both forms fix the order of the join. The other order would read every item.
    const ofRun = sql`items.run_id = run_tables.run_id and row_id = ${rowId}`;
    const items = isSqlite(this.db)
      ? sql`items indexed by items_by_row on ${ofRun}`
      : sql`lateral (select position from items where ${ofRun} offset 0) as items`;
    return this.rowsOf(sql<ItemPlace>`select run_tables.run_id as "runId", position
      from run_tables cross join ${items} where target = ${stored(table)}`);
  }

  async prunedRuns(table: ChangedTable): Promise<Run[]> {
    const rows = await this.rowsOf(sql<{ facts: string }>`select (select facts from runs where id = run_id) as facts
      from run_tables where target = ${stored(table)}
        and (select id from prunings where kind = 'run' and id = run_id) is not null`);
    return rows.map(({ facts }) => parsed(runSchema, facts));
  }

  private async rowsOf<Row>(query: RawBuilder<Row>): Promise<Row[]> {
    return (await query.execute(this.db)).rows;
  }
}
