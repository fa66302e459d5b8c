import { join } from 'node:path';
import { number } from '../src/domain/words.js';
import type { Job, JobInput } from '../src/index.js';
import { startPostgres } from '../test/support/postgres.js';
import { atLeast, atMost, type Contestant, type Figures, race, ratio, type Sizes } from './measure.js';
import { holdpoint, type Project, peakMegabytes, waitUntilClean, withProject } from './project.js';
import { moveOrders, newAddress, PostgresShop, SqliteShop } from './shop.js';

interface Fix {
  job(count: number, pace?: Job['pace']): JobInput;
  /** Counts the rows that are as the job must leave them, and how many that should be. */
  right?(count: number): [sql: string, rows: number];
}

const selecting = (count: number): Job['select'] => ({ from: 'shop.orders', where: `id <= ${count}` });

const fixes: Record<string, Fix> = {
  'a pasted update': {
    job: (count, pace) => ({
      statement: { via: 'shop', sql: `update orders set address = '${newAddress}' where id <= ${count}` },
      pace,
    }),
  },
  'a delete': {
    job: (count, pace) => ({ select: selecting(count), delete: {}, pace }),
    right: (count) => [`select count(*) * min(case when id > ${count} then 1 else 0 end) from orders`, 100],
  },
  'an insert': {
    job: (count, pace) => ({
      select: selecting(count),
      insert: {
        into: 'shop.archive',
        values: { id: '{{ id }}', status: '{{ status }}', address: newAddress },
      },
      pace,
    }),
    right: (count) => [`select count(*) from archive where id <= ${count} and address = '${newAddress}'`, count],
  },
};

type Shop = SqliteShop | PostgresShop;

const sqliteConfig = { connections: { shop: { type: 'sqlite', file: 'shop.db', sql: true } } };

/** Each kind of fix against an `update` job of as many rows, freezing included. */
export async function measureFixes(sizes: Sizes): Promise<Figures> {
  const onSqlite = await withSqlite((project, shop) => compare('SQLite', project, shop, sizes));
  const server = await startPostgres({ durable: true });
  try {
    const url = await server.createDatabase();
    const config = {
      connections: { shop: { type: 'postgres', url, sql: true } },
      ledger: await server.createDatabase(),
    };
    const shop = await PostgresShop.open(url);
    const onPostgres = await withProject(config, (project) => compare('PostgreSQL', project, shop, sizes)).finally(() =>
      shop.close(),
    );
    return joined([...onSqlite, ...onPostgres]);
  } finally {
    await server.stop();
  }
}

async function compare(database: string, { client }: Project, shop: Shop, sizes: Sizes): Promise<Figures[]> {
  const figures: Figures[] = [];
  for (const [items, pace] of [[3000], [20_000, { batch: 500 }]] as const) {
    const contestants: Record<string, Contestant> = {};
    for (const [name, fix] of Object.entries({ 'an update job': { job: moveOrders }, ...fixes })) {
      const contestant = holdpoint(client, items, (count) => fix.job(count, pace), 'start');
      contestants[name] = { ...contestant, verify: (count) => verify(shop, fix, count) };
    }
    const rates = await race(shop, contestants, sizes);
    const how = `${database}${pace ? ' in batches' : ''}`;
    figures.push({
      samples: Object.fromEntries(Object.entries(rates).map(([name, rate]) => [`${how}, ${name} (items/s)`, rate])),
      verdicts: Object.keys(fixes).map((name) =>
        atLeast(0.8, ratio(rates[name] ?? [], rates['an update job'] ?? []), `${how}, ${name} against an update job`),
      ),
    });
  }
  return figures;
}

/** Each kind of fix at a million rows against 100,000, once each on a new worker. */
export async function measureFixMemory({ scale }: Sizes): Promise<Figures> {
  const counts = [100_000, 1_000_000].map((count) => Math.ceil(count * scale));
  const figures: Figures[] = [];
  for (const [name, fix] of Object.entries(fixes)) {
    const peaks: number[] = [];
    for (const count of counts) peaks.push(await withSqlite((project, shop) => peakOf(project, shop, fix, count)));
    const labels = counts.map((count) => `${number(count)} rows`);
    figures.push({
      samples: Object.fromEntries(
        peaks.map((peak, index) => [`${labels[index]}, ${name}, the worker's peak (MB)`, [peak]]),
      ),
      verdicts: [
        atMost(
          1.5,
          ratio(peaks.slice(1), peaks.slice(0, 1)),
          `${labels.toReversed().join(' against ')}, ${name}, peak memory`,
        ),
      ],
    });
  }
  return joined(figures);
}

async function peakOf({ client, workerPid }: Project, shop: SqliteShop, fix: Fix, count: number): Promise<number> {
  shop.reset(count);
  const { id } = await client.run(fix.job(count, { batch: 500 }), { yes: true, detach: true });
  await waitUntilClean(client, id);
  await verify(shop, fix, count);
  return peakMegabytes(workerPid);
}

function withSqlite<T>(use: (project: Project, shop: SqliteShop) => Promise<T>): Promise<T> {
  return withProject(sqliteConfig, (project) => {
    const shop = new SqliteShop(join(project.directory, 'shop.db'));
    return use(project, shop).finally(() => shop.close());
  });
}

async function verify(shop: Shop, { right }: Fix, count: number): Promise<void> {
  if (!right) return shop.verify(count);
  const [sql, rows] = right(count);
  const found = await shop.count(sql);
  if (found !== rows) throw new Error(`The target has ${found} right rows, not ${rows}.`);
}

function joined(figures: Figures[]): Figures {
  return {
    samples: Object.assign({}, ...figures.map(({ samples }) => samples)),
    verdicts: figures.flatMap(({ verdicts }) => verdicts),
  };
}
