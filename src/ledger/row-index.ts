// Finds a row's items across runs. `run_tables` lists the runs of each table, and each run has an index of its rows:
// its items' own, and in `related_rows` the others that they have changed.
import { type RawBuilder, sql } from 'kysely';
import { z } from 'zod';
import { type ChangedTable, rowIdUnder } from '../domain/audit/changed-table.js';
import { hashOf } from '../domain/digest.js';
import { type Definition, definitionSchema } from '../domain/run/definition.js';
import type { Move } from '../domain/run/item.js';
import { type Run, runSchema } from '../domain/run/run.js';
import { type ColumnTypes, givenParameters, givenSql } from './bulk.js';
import { parsed } from './rows.js';
import { isSqlite, type Prepare } from './sqlite-work.js';
import { type Db, insertIfNew, pagesOf } from './tables.js';

export interface ItemPlace {
  runId: string;
  position: number;
}

const storedTableSchema = z.tuple([z.string(), z.string(), z.string(), z.array(z.string())]);

function stored({ database, address, name, key }: ChangedTable): string {
  return JSON.stringify([database, address, name, key]);
}

/** PostgreSQL refuses a long entry in an index, and that must not hold up a delete. */
function indexable(rowId: string): string {
  return rowId.length > 500 ? hashOf(rowId) : rowId;
}

export async function indexRun(db: Db, runId: string, { target }: Pick<Definition, 'target'>): Promise<void> {
  if (!target) return;
  const { table, database = table.identity, rowKey: key } = target;
  const changed = { database, address: table.identity, name: table.name, key };
  await insertIfNew(db, 'run_tables', { target: stored(changed), run_id: runId });
}

export async function indexStoredRuns(db: Db): Promise<void> {
  const all = db.selectFrom('definitions').select(['run_id', 'definition']).orderBy('run_id').limit(100);
  const read = (last?: { run_id: string }) => all.where('run_id', '>', last?.run_id ?? '').execute();
  const schema = definitionSchema.pick({ target: true });
  for await (const rows of pagesOf<{ run_id: string; definition: string }>(read)) {
    for (const { run_id, definition } of rows) await indexRun(db, run_id, parsed(schema, definition));
  }
}

/** `target` is null for a row of the run's own table. */
export type RelatedRow = { position: number; row_id: string; target: string | null };

const relatedTypes: ColumnTypes<RelatedRow> = { position: 'integer', row_id: 'text', target: 'text' };

/** The rows that a move's delete takes along, and the one that an insert had made before it got another key. */
export function relatedRowsOf({ from, to, entry }: Move): RelatedRow[] {
  const { position, rowId } = from;
  if (rowId === null) return [];
  if (!entry.related)
    return from.stored && to.rowId !== rowId ? [{ position, row_id: indexable(rowId), target: null }] : [];
  const [database] = JSON.parse(rowId);
  return entry.related.map(({ table: name, key }) => {
    const table = { database, address: database, name, key: Object.keys(key) };
    return { position, row_id: indexable(rowIdUnder(table, key)), target: stored(table) };
  });
}

export function indexRelatedOnSqlite(prepare: Prepare, runId: string, rows: readonly RelatedRow[]): void {
  for (const { position, row_id, target } of rows) {
    prepare('insert or ignore into related_rows (run_id, row_id, position) values (?, ?, ?)').run(
      runId,
      row_id,
      position,
    );
    if (target) prepare('insert or ignore into run_tables (target, run_id) values (?, ?)').run(target, runId);
  }
}

/** Further parts of the statement that writes moves on PostgreSQL, with their parameters from `$first` on. */
export function indexRelatedSql(rows: readonly RelatedRow[], first: number): { parts: string; values: string[] } {
  const parts = `, related as (select given.* from allowed, ${givenSql(relatedTypes, first)}),
    indexed as (insert into related_rows (run_id, row_id, position) select $1, row_id, position from related on conflict do nothing),
    listed as (insert into run_tables (target, run_id)
      select distinct target, $1 from related where target is not null on conflict do nothing)`;
  return { parts, values: givenParameters(relatedTypes, rows) };
}

/** Deletes a page of a pruned run's related rows, whose keys are data too. Returns false once there are none. */
export async function dropRelatedRows(db: Db, runId: string, limit: number): Promise<boolean> {
  const page = db.selectFrom('related_rows').select('row_id').where('run_id', '=', runId).orderBy('row_id');
  const last = (await page.limit(limit).execute()).at(-1);
  if (last)
    await db.deleteFrom('related_rows').where('run_id', '=', runId).where('row_id', '<=', last.row_id).execute();
  return last !== undefined;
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
    const search = (rows: string, id: string, hint = ''): RawBuilder<ItemPlace> => {
      const ofRun = sql`found.run_id = run_tables.run_id and row_id = ${id}`;
      // Both forms fix the order of the join. The other order would read every item.
      const found = isSqlite(this.db)
        ? sql`${sql.table(rows)} as found ${sql.raw(hint)} on ${ofRun}`
        : sql`lateral (select position from ${sql.table(rows)} as found where ${ofRun} offset 0) as found`;
      return sql`select run_tables.run_id as "runId", position from run_tables cross join ${found}
        where target = ${stored(table)}`;
    };
    const [own, related] = [
      search('items', rowId, 'indexed by items_by_row'),
      search('related_rows', indexable(rowId)),
    ];
    return this.rowsOf(sql<ItemPlace>`${own} union all ${related}`);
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
