import { type RawBuilder, sql } from 'kysely';
import { type ItemState, itemStates } from '../domain/run/item.js';
import { activeStates, endStates } from '../domain/run/run.js';
import { isSqlite } from './sqlite-work.js';
import type { Db } from './tables.js';

export interface LedgerCounts {
  runs: Map<string, number>;
  plans: Map<string, number>;
  items: Map<ItemState, number>;
  /** Since when the longest-waiting run has needed a person. */
  waitingSince: string | null;
  /** When the oldest message came that an open run has not answered. */
  unansweredSince: string | null;
}

/** Reads one row for each run and plan, and no item. The queries of plans are left out. */
export async function countLedger(db: Db): Promise<LedgerCounts> {
  const { counts, countOf, answered } = fields[isSqlite(db) ? 'sqlite' : 'postgres'];
  const sums = itemStates.map((state) => sql`sum(${countOf(state)}) as ${sql.id(state)}`);
  const runs = await sql<Record<ItemState | 'state' | 'runs', string | number>>`
    with listed as materialized (select state, ${counts} as counts from runs where listed = 1)
    select state, count(*) as runs, ${sql.join(sums)} from listed group by state`.execute(db);
  const plans = await sql<{ state: string; plans: string | number }>`
    select state, count(*) as plans from plans group by state`.execute(db);
  const oldest = async (times: RawBuilder<unknown>): Promise<string | null> =>
    (await sql<{ at: string | null }>`select min(at) as at from (${times}) as times`.execute(db)).rows[0]?.at ?? null;
  return {
    runs: new Map(runs.rows.map((row) => [String(row.state), Number(row.runs)])),
    plans: new Map(plans.rows.map((row) => [row.state, Number(row.plans)])),
    items: new Map(itemStates.map((state) => [state, runs.rows.reduce((sum, row) => sum + Number(row[state]), 0)])),
    waitingSince: await oldest(sql`
      select (select at from events where run_id = runs.id order by number desc limit 1) as at
      from runs where listed = 1 and state not in (${sql.join([...activeStates, ...endStates])})`),
    unansweredSince: await oldest(sql`
      select (select at from messages where run_id = runs.id and number = ${answered} + 1) as at
      from runs where listed = 1 and state not in (${sql.join(endStates)})`),
  };
}

/** PostgreSQL refuses to parse JSON that holds a null character, as a title may, so it cuts the fields out as text. */
const fields = {
  sqlite: {
    counts: sql`facts -> 'counts'`,
    countOf: (state: ItemState) => sql`counts ->> ${sql.lit(state)}`,
    answered: sql`(runs.facts ->> 'answered')`,
  },
  postgres: {
    counts: sql`(split_part(split_part(facts, '"counts":', 2), '}', 1) || '}')::jsonb`,
    countOf: (state: ItemState) => sql`(counts ->> ${sql.lit(state)})::bigint`,
    answered: sql`substring(runs.facts from '"answered":([0-9]+)')::integer`,
  },
};
