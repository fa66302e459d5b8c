import type { Task } from './scheduler.js';
import type { World } from './world.js';

/** Longer than any simulation: such a worker thaws only once every run has ended. */
const forGood = Number.POSITIVE_INFINITY;

/** May kill or freeze a worker at the point that it has just reached. */
export function afflict(world: World, worker: Task): void {
  const { random, scheduler } = world;
  // Most points are reads, and the calls around a write matter more.
  const risk = worker.isAtTarget ? 0.025 : 0.006;
  const fault = ['crash', 'freeze'].find((name) => world.strikes(name, risk));
  if (!fault) return;
  world.log(`${worker.name}: ${fault} after ${worker.after}, before ${worker.at}`);
  world.count(`${fault} before ${worker.at}`);
  world.count(`${fault} after ${worker.after}`);
  if (fault === 'crash') worker.ended = true;
  else worker.frozenUntil = random.chance(0.2) ? forGood : scheduler.now + random.between(50, 1500);

  // A server takes a while to notice a dead client, and longer to give up on a silent one.
  const patienceMs = random.between(0, fault === 'crash' ? 100 : 1000);
  scheduler.spawn('other', 'server', worker.runId, async () => {
    await scheduler.sleep(patienceMs);
    if (worker.ended || worker.frozenUntil > scheduler.now) for (const lock of worker.held.splice(0)) lock.rollback();
  });
}
