import { type SelectQueryBuilder, sql } from 'kysely';
import { z } from 'zod';
import type { Claim } from '../domain/rules/duplicate-guard.js';
import { type Item, itemStateSchema } from '../domain/run/item.js';
import { itemFrom, parsed } from './rows.js';
import type { Db, Tables } from './tables.js';

export interface ItemOfRun {
  runId: string;
  item: Item;
}

const pageSize = 200;

/** Reads what the duplicate guard knows, from the side of one run. */
export class EffectReader {
  constructor(
    private readonly db: Db,
    private readonly runId: string,
  ) {}

  /** The latest generation comes first. */
  async claimsOn(identities: readonly string[]): Promise<Claim[]> {
    if (identities.length === 0) return [];
    const rows = await this.db
      .selectFrom('claims')
      .innerJoin('items', (join) =>
        join.onRef('items.run_id', '=', 'claims.run_id').onRef('items.position', '=', 'claims.position'),
      )
      .select(['identity', 'generation', 'claims.run_id', 'claims.position', 'key', 'state'])
      .where('identity', 'in', identities)
      .orderBy('generation', 'desc')
      .execute();
    return rows.map(({ run_id, key, state, ...claim }) => ({
      ...claim,
      runId: run_id,
      key: parsed(z.string(), key),
      state: itemStateSchema.parse(state),
    }));
  }

  /** When the item that holds a claim last moved. */
  async movedAt({ runId, position }: Claim): Promise<number> {
    const lines = this.db.selectFrom('journal').select('at').where('run_id', '=', runId);
    const last = lines.where('position', '=', position).orderBy('version', 'desc').limit(1);
    return Date.parse((await last.executeTakeFirstOrThrow()).at);
  }

  /** How many of this run's items before a position have each identity, and the first that has it. */
  async earlier(identities: readonly string[], before: number): Promise<Map<string, { count: number; first: number }>> {
    if (identities.length === 0) return new Map();
    const rows = await this.db
      .selectFrom('items')
      .select(['effect_id', sql<number>`cast(count(*) as integer)`.as('count'), sql<number>`min(position)`.as('first')])
      .where('effect_id', 'in', identities)
      .where('run_id', '=', this.runId)
      .where('position', '<', before)
      .groupBy('effect_id')
      .execute();
    return new Map(rows.map(({ effect_id, ...found }) => [effect_id ?? '', found]));
  }

  /** The items of other runs whose effect may or may not have happened. */
  openElsewhere(): AsyncGenerator<ItemOfRun> {
    const effects = this.db.selectFrom('items').where('effect_id', 'is not', null);
    return this.others(effects.where(sql<boolean>`state in ('started', 'unknown')`));
  }

  /** The items of other runs that were left out as duplicates of what this run has done. */
  duplicatesElsewhere(): AsyncGenerator<ItemOfRun> {
    const items = this.db.selectFrom('items');
    const done = items.select('effect_id').where('run_id', '=', this.runId).where('state', '=', 'done');
    return this.others(items.where('effect_id', 'in', done).where('state', '=', 'duplicate'));
  }

  private async *others(query: SelectQueryBuilder<Tables, 'items', object>): AsyncGenerator<ItemOfRun> {
    const all = query.selectAll().where('run_id', '!=', this.runId).orderBy('run_id').orderBy('position');
    for (let last: Tables['items'] | undefined; ; ) {
      const rest = last ? all.where(sql<boolean>`(run_id, position) > (${last.run_id}, ${last.position})`) : all;
      const rows: Tables['items'][] = await rest.limit(pageSize).execute();
      yield* rows.map((row) => ({ runId: row.run_id, item: itemFrom(row) }));
      if (rows.length < pageSize) return;
      last = rows.at(-1);
    }
  }
}
