import { activeStates, asDefined, newRun } from '../../src/domain/run/run.js';
import { define } from '../../src/engine/select/define.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { faultyLedger } from './faulty-ledger.js';
import { type Cast, People } from './people.js';
import { Referee } from './referee.js';
import type { Scenario, Stage } from './scenario.js';
import { afflict } from './worker-faults.js';
import { Workflows } from './workflows.js';
import { type Coverage, World } from './world.js';

const ticksToFinish = 20_000;
const traceLines = Number(process.env.HOLDPOINT_TRACE ?? 40);

/** Plays one seed and returns its trace. Throws if a promise is broken. */
export async function simulate(
  scenario: Scenario,
  seed: number,
  coverage: Coverage = {},
  sabotage = (ledger: Ledger) => ledger,
): Promise<string[]> {
  const world = new World(seed, coverage);
  const real = await Ledger.open({ type: 'sqlite', file: ':memory:' }, () => world.scheduler.now);
  try {
    const referee = new Referee(world, real);
    const stage = scenario.setUp(world, referee);
    countPaces(world, stage);
    const ledger = faultyLedger(world, sabotage(real), (run) => referee.committed(stage, run));
    const workflows = new Workflows(world, { ledger, connections: stage.connections }, stage);
    const cast = { world, ledger, referee, stage, workflows };
    const people = new People(cast);
    await storm(cast, people);
    await calm(cast, people);
  } catch (error) {
    world.threw(error);
  } finally {
    await real.close();
  }
  if (world.violation === null) return world.trace;
  const headline = `Seed ${seed} of the ${scenario.name} scenario: ${world.violation}`;
  const again = `To repeat it: HOLDPOINT_SCENARIO=${scenario.name} HOLDPOINT_SEED=${seed} npm run simulate`;
  throw new Error([headline, ...world.trace.slice(-traceLines), again].join('\n'));
}

function countPaces(world: World, { jobs }: Stage): void {
  const paces = Object.values(jobs).map(({ pace }) => pace ?? {});
  if (paces.some(({ batch }) => batch)) world.count('seeds with batches');
  if (paces.some(({ concurrency }) => concurrency)) world.count('seeds with concurrency');
  if (paces.some(({ batch, concurrency }) => batch && concurrency))
    world.count('seeds with batches and concurrency in one run');
}

/** Checks safety under faults. */
async function storm(cast: Cast, people: People): Promise<void> {
  const { world, referee, stage } = cast;
  const { random, scheduler } = world;
  const ticks = random.between(200, 600) + 150 * Object.keys(stage.jobs).length;
  const startTicks = Object.keys(stage.jobs).map((runId, index) => ({ runId, at: index && random.between(0, 150) }));
  for (let tick = 0; tick < ticks && world.violation === null; tick++) {
    for (const { runId, at } of startTicks) if (at === tick) start(cast, runId);
    // One run at a time, or the people of three would leave the workers no turn.
    if (referee.runs.length > 0) people.meddle(random.pick(referee.runs));
    stage.disturb();
    const task = await scheduler.tick();
    if (task?.kind === 'worker' && !task.ended) afflict(world, task);
  }
}

function start({ world, referee, stage, workflows }: Cast, runId: string): void {
  const { ledger } = referee;
  const job = stage.jobs[runId];
  if (!job) return;
  world.scheduler.spawn('other', 'person', runId, async () => {
    const { definition, revision } = await define({ ledger, connections: stage.connections }, job, {}, 'someone');
    // Large items make for small pages, so that a dozen items need several.
    const run = {
      ...asDefined(newRun(runId, runId, job), definition),
      largestItemBytes: world.random.pick([0, 1_000_000]),
    };
    await ledger.create(run, definition, revision);
    world.log(`${runId} starts: ${JSON.stringify(job)}`);
    referee.created(await ledger.read(runId).load());
    await workflows.wake(runId);
  });
}

/** Checks that every run ends once the faults stop, and that workers who thaw after that change nothing. */
async function calm({ world, referee, stage }: Cast, people: People): Promise<void> {
  const { scheduler } = world;
  const runUntil = async (reached: () => boolean): Promise<void> => {
    for (let tick = 0; world.violation === null && !reached(); tick++) {
      if (tick === ticksToFinish) world.check(false, 'Progress', 'the faults are over, but not the runs', referee.runs);
      await scheduler.tick();
    }
  };
  world.stormy = false;
  world.log('the faults stop');
  await runUntil(() => scheduler.tasks.every(({ name }) => name !== 'person'));
  const finishers = referee.runs.map(({ id }) => scheduler.spawn('other', 'person', id, () => people.finish(id)));
  await runUntil(() => finishers.every(({ ended }) => ended));

  for (const task of scheduler.tasks.filter(({ frozenUntil }) => frozenUntil > scheduler.now)) {
    world.log(`${task.name} thaws before ${task.at}`);
    world.count('thaw after the end');
    task.frozenUntil = 0;
  }
  await runUntil(() => scheduler.tasks.every(({ kind }) => kind !== 'worker'));
  for (const { id, state } of referee.runs) {
    world.check(!activeStates.includes(state), 'P8', `a thawed worker left ${id} ${state}`);
    if (world.violation === null) await referee.checkAccount(stage, id);
  }
}
