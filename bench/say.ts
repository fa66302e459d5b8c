import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from './project.js';
import { moveOrders, type SqliteShop } from './shop.js';

export interface Stop {
  /** From starting the `holdpoint say` process until it has exited. */
  ms: number;
  /** Rows that the target got after that. */
  writtenAfter: number;
}

/** More than can be written between two stops. */
const itemsPerStop = 5000;

/** Stops one run again and again while it writes at full speed. */
export async function measureStops({ client, cli }: Project, shop: SqliteShop, times: number): Promise<Stop[]> {
  shop.reset(times * itemsPerStop);
  const { id } = await client.run(moveOrders(times * itemsPerStop), { yes: true, detach: true });
  const stops: Stop[] = [];
  for (let before = 0; stops.length < times; before = shop.moved()) {
    if (stops.length > 0) await client.resume(id, { unchanged: true });
    while (shop.moved() < before + 100) {
      const { state } = await client.status(id);
      if (state !== 'running') throw new Error(`The run to be stopped is ${state}.`);
      await sleep(50);
    }
    const began = performance.now();
    await cli('say', id, 'pause');
    const ms = performance.now() - began;
    const atReturn = shop.moved();
    await client.wait(id);
    // Lets the child that signals Temporal finish, so that it does not compete with the next sample.
    await sleep(1500);
    stops.push({ ms, writtenAfter: shop.moved() - atReturn });
  }
  const { counts } = await client.abort(id);
  const wrong = shop.moved() - counts.done;
  if (wrong !== 0) throw new Error(`The target and the run's account differ by ${wrong} rows.`);
  return stops;
}
