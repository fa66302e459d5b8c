import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

export interface Product {
  id: number;
  buyer: number;
  /** Jobs select `a` and `b`, corrections exclude `b`, and nothing may touch `c`. */
  grade: string;
  original: number;
  /** `absent` if it has no row. */
  price: number;
  /** The price after each committed write, in order. */
  written: number[];
}

export const absent = 0;
/** The price of a product that is neither whole nor wholly gone. */
const damaged = -1;

const audit = `
  create table audit (number serial primary key, round text, id integer, price numeric);
  create index on audit (round, id);
  create function audit() returns trigger language plpgsql as $$
    begin insert into audit (round, id, price) values (tg_table_name, new.id, new.price); return null; end $$;
  create function audit_presence() returns trigger language plpgsql as $$ begin
    insert into audit (round, id, price)
      values (tg_table_name, coalesce(new.product, old.product), coalesce(new.price, ${absent}));
    return null; end $$`;

const productTable = (name: string, size: number) => `
  drop table if exists ${name};
  create table ${name} (id integer primary key, buyer integer, grade text, original integer, price numeric);
  insert into ${name}
    select n, n % 8, case when n % 11 = 0 then 'c' when n % 4 = 0 then 'b' else 'a' end, n * 100, n * 100
    from generate_series(1, ${size}) n`;

/** The target, read past Holdpoint. Each round has a table of its own, and a trigger notes every write. */
export class Shop {
  private readonly pool: pg.Pool;
  /** For each round that inserts or deletes, a query of its products. */
  private readonly views = new Map<string, string>();

  private constructor(url: string) {
    this.pool = new pg.Pool({ connectionString: url, max: 4 });
    this.pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  static async open(url: string): Promise<Shop> {
    const shop = new Shop(url);
    await shop.query(audit);
    return shop;
  }

  async stock(round: string, size: number): Promise<void> {
    await this.query(`
      ${productTable(round, size)};
      create trigger audit after update on ${round} for each row execute function audit()`);
  }

  /** An empty table that makes its own keys and would take a product twice, and a list to fill it from. */
  async stockForInsert(round: string, size: number): Promise<void> {
    await this.query(`
      ${productTable(`${round}_list`, size)};
      drop table if exists ${round};
      create table ${round} (id integer generated always as identity primary key, product integer, price numeric);
      create trigger audit after insert or update or delete on ${round} for each row execute function audit_presence()`);
    this.views.set(
      round,
      `select id, buyer, grade, ${absent} as original,
        (select coalesce(sum(price), ${absent}) from ${round} where product = list.id) as price
      from ${round}_list list`,
    );
  }

  /** Each product has two parts, which go with it, and a label, whose reference is set to null. */
  async stockForDelete(round: string, size: number): Promise<void> {
    await this.query(`
      ${productTable(`${round}_list`, size)};
      drop table if exists ${round}_parts, ${round}_labels, ${round};
      create table ${round} (product integer primary key, grade text, price numeric);
      create table ${round}_parts (id integer primary key, product integer references ${round} on delete cascade);
      create table ${round}_labels (id integer primary key, product integer references ${round} on delete set null);
      insert into ${round} select id, grade, price from ${round}_list;
      insert into ${round}_parts select id * side, id from ${round}_list, unnest(array[-1, 1]) side;
      insert into ${round}_labels select id, id from ${round}_list;
      create trigger audit after insert or update or delete on ${round} for each row execute function audit_presence()`);
    this.views.set(
      round,
      `select list.id, buyer, list.grade, original,
        case when own.grade = list.grade and parts = 2 and label.product = list.id then own.price
          when own.product is null and label.id = list.id and label.product is null then ${absent}
          else ${damaged} end as price
      from ${round}_list list
      left join ${round} own on own.product = list.id
      left join ${round}_labels label on label.id = list.id
      left join (select product, count(*) as parts from ${round}_parts where abs(id) = product group by product) counted
        on counted.product = list.id`,
    );
  }

  products(round: string): Promise<Product[]> {
    return this.query(`
      select id, buyer, grade, original, price::float,
        array(select price::float from audit where round = '${round}' and id = product.id order by number) as written
      from (${this.views.get(round) ?? `table ${round}`}) product order by id`);
  }

  /** By the time of their commit, which PostgreSQL takes from this machine's clock. */
  async writesBetween(round: string, fromMs: number, toMs: number): Promise<number> {
    const [row] = await this.query<{ count: number }>(`
      select count(*)::integer from audit where round = '${round}'
        and extract(epoch from pg_xact_commit_timestamp(xmin)) * 1000 between ${fromMs} and ${toMs}`);
    return row?.count ?? Number.NaN;
  }

  stop(): Promise<void> {
    return this.pool.end();
  }

  /** Outlasts a restart of the server. */
  private async query<T>(sql: string): Promise<T[]> {
    for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
      try {
        return (await this.pool.query(sql)).rows;
      } catch (error) {
        const isOutage = !(error instanceof pg.DatabaseError) || error.code?.startsWith('57');
        if (!isOutage || Date.now() > deadline) throw error;
      }
    }
  }
}
