import { DBOS } from '@dbos-inc/dbos-sdk';
import { startPostgres } from '../test/support/postgres.js';
import { atLeast, type Contestant, type Figures, race, ratio, type Sizes } from './measure.js';
import { holdpoint, withProject } from './project.js';
import { inOrder, moveOrders, PostgresShop, plainLoop } from './shop.js';

/** One server with PostgreSQL's default settings holds the target, Holdpoint's ledger and DBOS's tables. */
export async function measurePostgres(sizes: Sizes): Promise<Figures> {
  const server = await startPostgres({ durable: true });
  try {
    const url = await server.createDatabase();
    const config = { connections: { shop: { type: 'postgres', url } }, ledger: await server.createDatabase() };
    const shop = await PostgresShop.open(url);
    const rates = await withProject(config, async ({ client }) => {
      const contestants = {
        loop: plainLoop(shop),
        dbos: await dbos(shop, await server.createDatabase()),
        holdpoint: holdpoint(client, 10_000, moveOrders),
        batches: holdpoint(client, 100_000, (count) => moveOrders(count, { batch: 500 }), 'start'),
      };
      return race(shop, contestants, sizes).finally(() => DBOS.shutdown());
    }).finally(() => shop.close());
    return {
      samples: {
        'PostgreSQL, a plain loop (items/s)': rates.loop,
        'PostgreSQL, DBOS (items/s)': rates.dbos,
        'PostgreSQL, Holdpoint (items/s)': rates.holdpoint,
        'PostgreSQL, Holdpoint in batches of 500 (items/s)': rates.batches,
      },
      verdicts: [
        atLeast(2, ratio(rates.holdpoint, rates.dbos), 'PostgreSQL, against DBOS'),
        atLeast(0.35, ratio(rates.holdpoint, rates.loop), 'PostgreSQL, against the plain loop'),
        atLeast(5, ratio(rates.batches, rates.loop), 'Batches of 500, freezing included, against the plain loop'),
      ],
    };
  } finally {
    await server.stop();
  }
}

/** One workflow, with the loop's prepared update as one step for each item. */
async function dbos(shop: PostgresShop, systemDatabaseUrl: string): Promise<Contestant> {
  const step = DBOS.registerStep((id: number) => shop.move(id), { name: 'moveOrder' });
  const workflow = DBOS.registerWorkflow((count: number) => inOrder(count, step), { name: 'moveOrders' });
  DBOS.setConfig({ name: 'bench', systemDatabaseUrl, logLevel: 'error' });
  await DBOS.launch();
  return { items: 4000, prepare: async (count) => () => workflow(count) };
}
