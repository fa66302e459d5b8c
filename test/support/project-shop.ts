import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { whenUnlocked } from '../../src/connectors/sqlite/lock.js';
import { connectMysql, type Flavour } from './mysql.js';

export type Dialect = 'sqlite' | 'postgres';
/** MySQL and MariaDB hold no ledger. */
export type TargetKind = Dialect | Flavour;

export interface Order {
  id: number;
  customer_id: number;
  customer: string;
  status: string;
  region: string | null;
  address: string;
  price: number;
  note: string | null;
}

export const oldAddress = '1 Old Street';
export const newAddress = '12 Harbour Road';
/** Among the story's 41 orders. The pattern repeats every 41 in a larger shop. */
export const cancelledIds = [3, 8, 15, 22, 29, 36];

/** A connection of the test's own, as another user of the database would have. */
export interface Session {
  /** Runs one statement, and returns its rows if it has any. */
  query<Row = Record<string, unknown>>(sql: string): Promise<Row[]>;
  /** Runs several statements. */
  exec(sql: string): Promise<void>;
  close(): Promise<void>;
}

export async function openSession(dialect: TargetKind, location: string): Promise<Session> {
  if (dialect === 'sqlite') {
    // SQLite's own waiting would block a worker in this process, which may be the one that holds the lock.
    const db = new Sqlite(location, { timeout: 0 });
    const patiently = <T>(work: () => T) => whenUnlocked(work, 30_000);
    return {
      query: <Row>(sql: string) =>
        patiently(() => {
          const statement = db.prepare(sql);
          if (statement.reader) return statement.all() as Row[];
          statement.run();
          return [];
        }),
      exec: async (sql) => void (await patiently(() => db.exec(sql))),
      close: async () => void db.close(),
    };
  }
  if (dialect !== 'postgres') {
    const { query, end } = await connectMysql(location);
    await query("set sql_mode = concat(@@sql_mode, ',PIPES_AS_CONCAT')");
    return { query, exec: async (sql) => void (await query(sql)), close: end };
  }
  const client = new pg.Client(location);
  for (const type of [pg.types.builtins.NUMERIC, pg.types.builtins.INT8]) client.setTypeParser(type, Number);
  client.on('error', () => {});
  await client.connect();
  return {
    query: async (sql) => (await client.query(sql)).rows,
    exec: async (sql) => void (await client.query(sql)),
    close: () => client.end(),
  };
}

const mysqlWriteLog = `create table writes (number integer auto_increment primary key, id integer not null);
  create trigger log_write after update on orders for each row insert into writes (id) values (new.id)`;
const writeLog = {
  MariaDB: mysqlWriteLog,
  MySQL: mysqlWriteLog,
  sqlite: `create table writes (number integer primary key, id integer not null);
    create trigger log_write after update on orders begin insert into writes (id) values (new.id); end`,
  postgres: `create table writes (number serial primary key, id integer not null);
    create or replace function log_write() returns trigger language plpgsql
      as $$ begin insert into writes (id) values (new.id); return null; end $$;
    create trigger log_write after update on orders for each row execute function log_write()`,
};

/** The tables `orders` and `customers`, and `writes`, where a trigger logs each committed update of an order. */
export class Shop {
  readonly dialect: TargetKind;
  /** The file or the URL. */
  readonly location: string;
  readonly query: Session['query'];
  readonly exec: Session['exec'];
  readonly close: Session['close'];

  constructor(dialect: TargetKind, location: string, session: Session) {
    this.dialect = dialect;
    this.location = location;
    this.query = session.query;
    this.exec = session.exec;
    this.close = session.close;
  }

  static async open(dialect: TargetKind, location: string): Promise<Shop> {
    const shop = new Shop(dialect, location, await openSession(dialect, location));
    if (dialect === 'sqlite') await shop.exec('pragma journal_mode = wal; pragma synchronous = off');
    return shop;
  }

  /** Makes the tables anew: `count` orders of ACME from id 1 on, then 4 of Globex. An order's price is its id. */
  async reset(count = 41): Promise<void> {
    await this.exec(`
      drop table if exists orders; drop table if exists customers; drop table if exists writes;
      create table customers (id integer primary key, name text not null, tier text, address text);
      insert into customers values (1, 'ACME North', 'gold', '5 North Quay'), (2, 'ACME South', 'plain', '6 South Quay'),
        (3, 'Globex', 'plain', '7 Globe Lane');
      create table orders (id integer primary key, customer_id integer not null, customer text not null,
        status text not null, region text, address text not null,
        price ${this.dialect === 'sqlite' ? 'real' : 'numeric(12, 2)'}, note text);
      insert into orders
      with recursive ids (id) as (select 1 union all select id + 1 from ids where id < ${count + 4}) select id,
        case when id > ${count} then 3 else 2 - id % 2 end,
        case when id > ${count} then 'Globex' else 'ACME' end,
        case when id <= ${count} and id % 41 in (${cancelledIds}) then 'cancelled' else 'open' end,
        case id % 3 when 1 then 'north' when 2 then 'south' end,
        '${oldAddress}', id, null from ids;
      ${writeLog[this.dialect]}`);
  }

  orders(): Promise<Order[]> {
    return this.query<Order>('select * from orders order by id');
  }

  /** The ids of the orders that meet a condition in SQL. */
  async ids(where: string): Promise<number[]> {
    return (await this.query<Order>(`select id from orders where ${where} order by id`)).map(({ id }) => id);
  }

  moved(): Promise<number[]> {
    return this.ids(`address = '${newAddress}'`);
  }

  /** The order's id for each committed write, oldest first. The test's own updates are among them. */
  async writes(): Promise<number[]> {
    return (await this.query<Order>('select id from writes order by number')).map(({ id }) => id);
  }

  async writeCount(): Promise<number> {
    return (await this.query<{ count: number }>('select count(*) as count from writes'))[0]?.count ?? 0;
  }

  /** Another connection, for a transaction that stays open. Close it. */
  session(): Promise<Session> {
    return openSession(this.dialect, this.location);
  }
}
