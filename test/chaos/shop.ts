import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

export interface Product {
  id: number;
  buyer: number;
  /** Jobs select `a` and `b`, corrections exclude `b`, and nothing may touch `c`. */
  grade: string;
  original: number;
  price: number;
  /** The price after each committed write, in order. */
  written: number[];
}

const audit = `
  create table audit (number serial primary key, round text, id integer, price numeric);
  create index on audit (round, id);
  create function audit() returns trigger language plpgsql as $$
    begin insert into audit (round, id, price) values (tg_table_name, new.id, new.price); return null; end $$`;

/** The target, read past Holdpoint. Each round has a table of its own, and a trigger notes every write. */
export class Shop {
  private readonly pool: pg.Pool;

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
      drop table if exists ${round};
      create table ${round} (id integer primary key, buyer integer, grade text, original integer, price numeric);
      insert into ${round}
        select n, n % 8, case when n % 11 = 0 then 'c' when n % 4 = 0 then 'b' else 'a' end, n * 100, n * 100
        from generate_series(1, ${size}) n;
      create trigger audit after update on ${round} for each row execute function audit()`);
  }

  products(round: string): Promise<Product[]> {
    return this.query(`
      select id, buyer, grade, original, price::float,
        array(select price::float from audit where round = '${round}' and id = product.id order by number) as written
      from ${round} product order by id`);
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
