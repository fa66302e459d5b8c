import Sqlite from 'better-sqlite3';
import pg from 'pg';
import type { Job } from '../src/index.js';
import type { Contestant, Target } from './measure.js';

const oldAddress = '3 Mill Lane';
export const newAddress = '12 Harbour Road';

const columns = '(id integer primary key, status text not null, address text not null)';
const createOrders = `create table orders ${columns}; create table archive ${columns}`;

/** `count` orders to move, of which a seventh are cancelled, and 100 after them that must stay. */
const fillOrders = (count: number): string => `
  with recursive ids (id) as (select 1 union all select id + 1 from ids where id < ${count + 100})
  insert into orders select id, case when id % 7 = 0 then 'cancelled' else 'open' end, '${oldAddress}' from ids`;

const countRight = (count: number): string =>
  `select count(*) from orders where address = case when id <= ${count} then '${newAddress}' else '${oldAddress}' end`;

function check(count: number, right: number): void {
  if (right !== count + 100) throw new Error(`${count + 100 - right} rows of the target are wrong.`);
}

export function moveOrders(count: number, pace?: Job['pace']): Job {
  const select = { from: 'shop.orders', where: `id <= ${count}` };
  return { select, update: { set: { address: newAddress } }, ...(pace && { pace }) };
}

export async function inOrder(count: number, move: (id: number) => unknown): Promise<void> {
  for (let id = 1; id <= count; id++) await move(id);
}

/** One prepared update and one synced commit for each item, with no journal. */
export function plainLoop(shop: SqliteShop | PostgresShop): Contestant {
  return { items: 10_000, prepare: async (count) => () => inOrder(count, (id) => shop.move(id)) };
}

export const sqliteConfig = { connections: { shop: { type: 'sqlite', file: 'shop.db' } } };

/** The target of all contestants. Each commit is synced, as Holdpoint's own connection does. */
export class SqliteShop implements Target {
  private readonly db: Sqlite.Database;
  private readonly update: Sqlite.Statement;

  constructor(file: string) {
    this.db = new Sqlite(file);
    this.db.exec(`pragma journal_mode = wal; pragma synchronous = full; ${createOrders}`);
    this.update = this.db.prepare('update orders set address = ? where id = ?');
  }

  reset(count: number): void {
    this.db.exec(`delete from orders; delete from archive; ${fillOrders(count)}`);
  }

  move(id: number): void {
    this.update.run(newAddress, id);
  }

  moved(): number {
    return Number(this.db.prepare('select count(*) from orders where address = ?').pluck().get(newAddress));
  }

  verify(count: number): void {
    check(count, this.count(countRight(count)));
  }

  count(sql: string): number {
    return Number(this.db.prepare(sql).pluck().get());
  }

  close(): void {
    this.db.close();
  }
}

export class PostgresShop implements Target {
  private readonly client: pg.Client;

  private constructor(client: pg.Client) {
    this.client = client;
  }

  static async open(url: string): Promise<PostgresShop> {
    const client = new pg.Client(url);
    await client.connect();
    const { rows } = await client.query(
      `select current_setting('fsync') || current_setting('synchronous_commit') as both`,
    );
    if (rows[0].both !== 'onon') throw new Error('This PostgreSQL does not sync its commits.');
    await client.query(createOrders);
    return new PostgresShop(client);
  }

  async reset(count: number): Promise<void> {
    // The checkpoint keeps one contestant's dirty pages from being written in the next one's time.
    for (const sql of ['truncate orders, archive', fillOrders(count), 'vacuum analyze orders', 'checkpoint']) {
      await this.client.query(sql);
    }
  }

  async move(id: number): Promise<void> {
    await this.client.query({
      name: 'move',
      text: 'update orders set address = $1 where id = $2',
      values: [newAddress, id],
    });
  }

  async verify(count: number): Promise<void> {
    check(count, await this.count(countRight(count)));
  }

  async count(sql: string): Promise<number> {
    return Number((await this.client.query({ text: sql, rowMode: 'array' })).rows[0]?.[0]);
  }

  close(): Promise<void> {
    return this.client.end();
  }
}
