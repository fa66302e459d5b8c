import { type SelectQueryBuilder, sql } from 'kysely';
import { z } from 'zod';
import { type Frozen, frozenSchema } from '../domain/run/frozen.js';
import type { ChangeKind } from '../domain/run/impact.js';
import {
  type Item,
  type ItemState,
  itemStateSchema,
  type JournalEntry,
  journalEntrySchema,
} from '../domain/run/item.js';
import { endStates } from '../domain/run/run.js';
import { turnOf } from '../domain/run/write-order.js';
import { isAmong } from './bulk.js';
import { changeFrom, type ItemChange, itemFrom, parsed } from './rows.js';
import { type Db, pagesOf, type Tables } from './tables.js';

export interface Page {
  /** The position of the last item of the page before. */
  after?: number;
  /** How many to pass over first. */
  skip?: number;
  limit: number;
}

const selectedSchema = z.array(
  z.object({
    position: z.number(),
    state: itemStateSchema,
    wanted: z.boolean(),
    frozen: frozenSchema.pick({ row: true, lookups: true }),
  }),
);

interface JournalPlace {
  position: number;
  version: number;
}

/** Reads the items of one run, inside or outside a transaction. */
export class ItemReader {
  constructor(
    private readonly db: Db,
    private readonly runId: string,
  ) {}

  private get own(): SelectQueryBuilder<Tables, 'items', object> {
    return this.db.selectFrom('items').where('run_id', '=', this.runId);
  }

  async page({ after = 0, skip = 0, limit, state }: Page & { state?: ItemState }): Promise<Item[]> {
    const query = state ? this.own.where('state', '=', state) : this.own;
    return itemsOf(query.where('position', '>', after).orderBy('position').limit(limit).offset(skip));
  }

  /** Every item, a page at a time, so that memory stays flat. */
  pages(limit: number, state?: ItemState, from = 0): AsyncGenerator<Item[]> {
    return pagesOf((last) => this.page({ after: last?.position ?? from, limit, state }));
  }

  /** A page at a time, the items whose frozen values pass the test. Of the others, only those values are read. */
  async *matching(limit: number, test: (frozen: Frozen) => boolean): AsyncGenerator<Item[]> {
    const query = this.own.select(['position', 'frozen']).orderBy('position').limit(limit);
    const read = (last?: { position: number }) => query.where('position', '>', last?.position ?? 0).execute();
    for await (const rows of pagesOf<{ position: number; frozen: string }>(read)) {
      const hits = rows.filter(({ frozen }) => test(parsed(frozenSchema, frozen)));
      yield (await this.at(hits.map(({ position }) => position))).sort((a, b) => a.position - b.position);
    }
  }

  /** Every item's row, lookups and state, a page at a time. It is several times as fast as `pages`. */
  async *selected(limit: number): AsyncGenerator<Pick<Item, 'position' | 'frozen' | 'state' | 'wanted'>[]> {
    // `wanted` is the first of an item's facts.
    const wanted = sql`case when facts like '{"wanted":false%' then 'false' else 'true' end`;
    // One text for the page costs far less than a row and a parse for each item.
    const item = sql`'{"position":' || position || ',"state":"' || state || '","wanted":' || ${wanted} || ',"frozen":' || frozen || '}'`;
    yield* pagesOf<z.infer<typeof selectedSchema>[number]>(async (last) => {
      const page = this.own
        .where('position', '>', last?.position ?? 0)
        .orderBy('position')
        .limit(limit);
      const { list } = await this.db
        .selectFrom(page.select(item.as('item')).as('page'))
        .select(sql<string | null>`string_agg(item, ',')`.as('list'))
        .executeTakeFirstOrThrow();
      return parsed(selectedSchema, `[${list ?? ''}]`).sort((a, b) => a.position - b.position);
    });
  }

  /** The work queue. The newest revision comes first, so a correction is made before the run goes on. */
  due(fromRevision: number, limit: number): Promise<Item[]> {
    const queue = this.own.where('due', '>=', fromRevision).orderBy('due', 'desc');
    return itemsOf(queue.orderBy('turn').orderBy('position').limit(limit));
  }

  /** Goes on in the work queue, within the revision of the last item read. */
  dueAfter(last: Item, limit: number): Promise<Item[]> {
    const isLater = sql<boolean>`(turn, position) > (${turnOf(last)}, ${last.position})`;
    return itemsOf(
      this.own.where('due', '=', last.due).where(isLater).orderBy('turn').orderBy('position').limit(limit),
    );
  }

  /** Those with a write that was given up and may still land. */
  async *withLateWrites(): AsyncGenerator<Item> {
    const likely = this.own.where('facts', 'like', '%"strays":[%').orderBy('position').limit(100);
    const pages = pagesOf<Item>((last) => itemsOf(likely.where('position', '>', last?.position ?? 0)));
    for await (const items of pages) yield* items.filter(({ strays }) => strays);
  }

  withKeys(keys: readonly string[]): Promise<Item[]> {
    const stored = keys.map((key) => JSON.stringify(key));
    return this.among('key', stored);
  }

  onRows(rowIds: readonly string[]): Promise<Item[]> {
    return this.among('row_id', rowIds);
  }

  at(positions: readonly number[]): Promise<Item[]> {
    return this.among('position', positions);
  }

  private async among(column: 'key' | 'row_id' | 'position', values: readonly (string | number)[]): Promise<Item[]> {
    return values.length === 0 ? [] : itemsOf(this.own.where(isAmong(this.db, column, values)));
  }

  async changes(draft: number, page: Page & { kind?: ChangeKind; conflicts?: boolean }): Promise<ItemChange[]> {
    let query = this.db.selectFrom('changes').selectAll().where('run_id', '=', this.runId).where('draft', '=', draft);
    if (page.kind) query = query.where('kind', '=', page.kind);
    if (page.conflicts) query = query.where('conflict', '=', 1);
    const rows = await query
      .where('position', '>', page.after ?? 0)
      .orderBy('position')
      .limit(page.limit)
      .offset(page.skip ?? 0)
      .execute();
    const known = await this.at(rows.filter((row) => row.newcomer === null).map((row) => row.position));
    const byPosition = new Map(known.map((item) => [item.position, item]));
    return rows.map((row) => changeFrom(row, byPosition.get(row.position)));
  }

  async journal(position: number): Promise<(JournalEntry & { at: string })[]> {
    const lines = this.db.selectFrom('journal').select(['facts', 'at']).where('run_id', '=', this.runId);
    const rows = await lines.where('position', '=', position).orderBy('version').execute();
    return rows.map((row) => ({ at: row.at, ...parsed(journalEntrySchema, row.facts) }));
  }

  /** The lines of all items, in the order of the items. */
  async journalAfter(
    { position, version }: JournalPlace,
    limit: number,
  ): Promise<(JournalPlace & { key: string; entry: JournalEntry & { at: string } })[]> {
    const rows = await this.db
      .selectFrom('journal')
      .innerJoin('items', (join) =>
        join.onRef('items.run_id', '=', 'journal.run_id').onRef('items.position', '=', 'journal.position'),
      )
      .select(['journal.position', 'journal.version', 'journal.facts', 'journal.at', 'items.key'])
      .where('journal.run_id', '=', this.runId)
      .where(sql<boolean>`(journal.position, journal.version) > (${position}, ${version})`)
      .orderBy('journal.position')
      .orderBy('journal.version')
      .limit(limit)
      .execute();
    return rows.map(({ key, facts, at, ...place }) => ({
      ...place,
      key: JSON.parse(key),
      entry: { at, ...parsed(journalEntrySchema, facts) },
    }));
  }

  /** The keys of two items that would write the same row, if there are such. */
  async rivals(): Promise<string[]> {
    const shared = await this.own
      .select('row_id')
      .where('row_id', 'is not', null)
      .groupBy('row_id')
      .having(sql`count(*)`, '>', 1)
      .limit(1)
      .executeTakeFirst();
    if (!shared) return [];
    return (await itemsOf(this.own.where('row_id', '=', shared.row_id).limit(2))).map(({ key }) => key);
  }

  /** The other open runs that have some of these rows, and how many. This run need not be in the ledger. */
  async overlaps(rowIds: readonly string[]): Promise<{ runId: string; rows: number }[]> {
    if (rowIds.length === 0) return [];
    const open = this.db.selectFrom('runs').select('id').where('state', 'not in', endStates);
    const others = (await open.where('id', '!=', this.runId).execute()).map(({ id }) => id);
    if (others.length === 0) return [];
    return this.db
      .selectFrom('items')
      .select(['run_id as runId', sql<number>`cast(count(*) as integer)`.as('rows')])
      .where(isAmong(this.db, 'run_id', others))
      .where(isAmong(this.db, 'row_id', rowIds))
      .where('state', 'not in', ['excluded', 'undone'])
      .groupBy('run_id')
      .execute();
  }
}

async function itemsOf(query: SelectQueryBuilder<Tables, 'items', object>): Promise<Item[]> {
  return (await query.selectAll().execute()).map(itemFrom);
}
