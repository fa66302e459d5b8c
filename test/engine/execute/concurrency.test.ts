import { describe, expect, it } from 'vitest';
import { hasPostgres } from '../../support/postgres.js';
import { createProject, moveOrders, range, useProject } from '../../support/project.js';

const sorted = (ids: unknown[]) => ids.map(Number).sort((a, b) => a - b);

describe.runIf(hasPostgres)('pace.concurrency on PostgreSQL', () => {
  const project = useProject({ target: 'postgres', orders: 130 });

  it('has that many batches in hand, states their product as the stop bound, and holds it', async () => {
    const original = await project.shop.orders();
    const holds = [21, 26, 31, 36].map((key) => project.hold(key, 'commit'));
    const id = await project.start({ ...moveOrders, pace: { batch: 5, concurrency: 4 } });
    for (const hold of holds) await hold.reached();
    expect(sorted(await project.shop.writes())).toEqual(range(1, 20));
    expect((await project.client.say(id, 'pause')).notice).toContain('at most 20 more records');
    project.releaseHolds();
    expect((await project.client.wait(id)).counts).toMatchObject({ done: 40, pending: 90 });
    expect(sorted(await project.shop.writes())).toEqual(range(1, 40));

    await project.client.undo(id, { yes: true });
    expect(await project.shop.orders()).toEqual(original);
  });

  it('lets a bad row fail alone, and writes each of the others once', async () => {
    await project.shop.exec(`alter table orders add check (id <> 70 or address = '1 Old Street')`);
    const view = await project.client.wait(
      await project.start({ ...moveOrders, pace: { batch: 3, concurrency: 500 } }),
    );
    expect(view.counts).toMatchObject({ done: 129, failed: 1 });
    expect(sorted(await project.shop.writes())).toEqual(range(1, 130).filter((id) => id !== 70));
  });

  it('goes on with one batch at a time once its batches have deadlocked each other', async () => {
    // Odd and even batches take the two customers in opposite order, and are slow enough to meet.
    await project.shop.exec(`create or replace function touch() returns trigger language plpgsql as $$ begin
        update customers set tier = tier where id = 1 + (new.id / 2) % 2;
        perform pg_sleep(case when new.id <= 20 then 0.02 else 0 end);
        return null; end $$;
      create trigger touch after update on orders for each row execute function touch()`);
    const id = await project.start({ ...moveOrders, pace: { batch: 2, concurrency: 10 } });
    expect(await project.client.wait(id)).toMatchObject({ clean: true, counts: { done: 130 } });
    expect(sorted(await project.shop.writes())).toEqual(range(1, 130));
  });

  it('ends a trial at its exact count', async () => {
    await project.client.wait(await project.start({ ...moveOrders, pace: { concurrency: 8, trial: 11 } }));
    expect(await project.shop.writes()).toEqual(range(1, 11));
  });
});

it.runIf(hasPostgres)('settles the open write of every lane after its worker is killed', async () => {
  const project = await createProject({ target: 'postgres', worker: false });
  const worker = await project.spawnWorker();
  const holds = [project.hold(5, 'commit'), project.hold(6, 'committed'), project.hold(7, 'committed')];
  const id = await project.start({ ...moveOrders, pace: { concurrency: 3 } });
  for (const hold of holds) await hold.reached();
  await worker.kill();
  await project.startWorker();
  expect(await project.client.wait(id)).toMatchObject({ clean: true, counts: { done: 41 } });
  expect(sorted(await project.shop.writes())).toEqual(range(1, 41));
});
