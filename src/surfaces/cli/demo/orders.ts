import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import type { Client, RunView } from '../../../client.js';
import type { Job } from '../../../domain/run/job.js';
import { tableLines } from '../../present/text.js';
import { bodyLines } from '../render.js';
import { createSampleShop, newAddress } from '../sample-shop.js';
import { steer } from '../steer.js';
import { readLine } from '../terminal.js';
import { chooseFirst, type Scene, type Stage } from './stage.js';

const id = 'moving-day';
export const where = "customer = 'ACME' and shipped_at is null";
export const correction = 'that should have excluded cancelled orders';
const noticedAfter = 38;

export const orders: Scene = {
  name: 'orders',
  summary: 'an address change over 41 orders is interrupted and corrected',
  async play(stage) {
    stage.narrate(
      `ACME has moved to ${newAddress}. Its unshipped orders must follow.`,
      'The job forgets that some of them are cancelled.',
    );
    const file = join(stage.directory, 'shop.db');
    createSampleShop(file);
    const client = await stage.open('connections:\n  shop: { type: sqlite, file: shop.db }\n');
    const job: Job = {
      title: 'New delivery address',
      select: { from: 'shop.orders', where },
      update: { set: { address: newAddress } },
      pace: { perSecond: stage.interactive ? 2 : 10 },
    };
    const preview = await client.run(job, { id });
    const shop = new Sqlite(file, { readonly: true });
    try {
      const view = await (stage.interactive ? handOver(stage, client, preview) : perform(stage, client, preview, shop));
      stage.narrate('Those orders, read back from the table:');
      stage.show(...readBack(shop));
      return view;
    } finally {
      shop.close();
    }
  },
};

async function handOver(stage: Stage, client: Client, preview: RunView): Promise<RunView> {
  const view = await steer(client, preview, {
    advice: ({ state }) =>
      state === 'awaiting_approval'
        ? ['# The preview gives the mistake away. Approve anyway, and while it runs, type:', `#   ${correction}`]
        : [],
  });
  if (!view.clean || view.counts.done < view.total) return view;
  stage.narrate('The cancelled orders have moved too, but it is not too late. Type:', `  ${correction}`);
  const line = await readLine('> ');
  return line?.trim() ? steer(client, await client.say(id, line)) : view;
}

async function perform(stage: Stage, client: Client, preview: RunView, shop: Sqlite.Database): Promise<RunView> {
  await chooseFirst(stage, client, preview);
  const moved = shop.prepare<[string], number>('select count(*) from orders where address = ?').pluck();
  let running = true;
  const rested = client.wait(id).finally(() => {
    running = false;
  });
  const interrupt = async (): Promise<void> => {
    // The worker shares this event loop, so no write slips in between a look and the message.
    while (running && (moved.get(newAddress) ?? 0) < noticedAfter) await sleep(2);
    await client.say(id, correction);
  };
  await Promise.all([rested, interrupt()]);
  stage.narrate('The run is nearly through when you notice, and write:', `  ${correction}`);
  await chooseFirst(stage, client, await client.wait(id), 'started_wrong');
  const view = await client.wait(id);
  stage.show(...bodyLines(view));
  return view;
}

export function readBack(shop: Sqlite.Database): string[] {
  const rows = shop
    .prepare<[], unknown[]>(`select count(*), status, address from orders where ${where} group by 2, 3 order by 1 desc`)
    .raw()
    .all();
  return tableLines([['ORDERS', 'STATUS', 'ADDRESS'], ...rows.map((row) => row.map(String))]);
}
