import type { Job } from '../../../src/domain/run/job.js';
import type { Row } from '../../../src/domain/value.js';
import { executeItems } from '../../../src/engine/execute/dispatch.js';
import type { Random } from '../random.js';
import { boundOf, type Referee } from '../referee.js';
import { connectionsTo, type Scenario, type Stage } from '../scenario.js';
import type { World } from '../world.js';
import { assignments, wideConditions } from './catalogue.js';
import { meaningsOf, randomMessage, undoAll } from './messages.js';
import { RowOracle } from './oracle.js';
import { Target } from './target.js';

const aroundAWrite = ['lock', 'write', 'ledger', 'commit'].flatMap((call) => [`before ${call}`, `after ${call}`]);

/** Up to three runs that update the same few rows. */
export const rows: Scenario = {
  name: 'rows',
  mustCover: [
    ...aroundAWrite.flatMap((point) => [`crash ${point}`, `freeze ${point}`]),
    ...['first write', 'redo write', 'undo write', 'write after a stop', "write over another run's"],
    ...['outside edit', 'outside delete', 'outside restore', 'refused while down', 'refused while locked'],
    ...['commit lost', 'commit unanswered', 'commit refused', 'bad row'],
    ...['refused correction', 'refused undo', 'paused during an undo', 'aborted during an undo'],
    ...['renamed column', 'blocked by a renamed column', 'owed before it reaches the items'],
    ...['exact live', 'exact undo', 'exact redo'],
    ...['batch committed', 'batch after a stop', 'bad row in a batch'],
    ...['seeds with batches', 'seeds with batches and concurrency in one run'],
    ...['several transactions in hand', 'second lane after a stop', 'chained transaction'],
    ...['done', 'undone', 'unchanged', 'excluded', 'skipped', 'failed', 'conflict'].map((state) => `item ${state}`),
    ...['undo', 'redo', 'drop', 'add', 'revalue', 'keep', 'fail'].map((kind) => `impact ${kind}`),
    ...['accept', 'keep-done', 'resume', 'abort', 'retry'].map((type) => `accepted ${type}`),
    ...['selecting', 'running', 'paused', 'blocked', 'completed', 'aborted'].map((state) => `message while ${state}`),
  ],
  setUp,
};

function setUp(world: World, referee: Referee): Stage {
  const { random } = world;
  // The selection is frozen in pages of 50 at first.
  const target = new Target(world, random.chance(0.02) ? 60 : random.between(3, 14));
  const runIds = ['A', 'B', 'C'].slice(0, random.pick([1, 1, 2, 2, 3]));
  const jobs = Object.fromEntries(runIds.map((runId) => [runId, randomJob(random)]));
  const oracles = new Map(
    Object.entries(jobs).map(([id, job]) => [id, new RowOracle(world, target, referee.ledger.read(id), job)]),
  );
  const activityFor = writingActivities(random, jobs);

  target.onChange = async (id, by, values) => {
    const writer = oracles.get(by);
    if (writer) referee.wrote(by, writer.job);
    await writer?.wrote(id, values);
    for (const oracle of oracles.values()) if (oracle !== writer) await oracle.otherWrote(id);
    const earlier = target.versions(id).at(-2)?.by ?? by;
    if (writer && earlier !== by && oracles.has(earlier)) world.count("write over another run's");
  };
  target.onRefusal = (id, runId) => oracles.get(runId)?.refused(id);
  return {
    connections: connectionsTo(target, world, referee),
    jobs,
    activityFor,
    disturb: () => disturb(world, target),
    compose: () => randomMessage(random),
    lastWords: () => (random.chance(0.5) ? undoAll : null),
    committed: async (run) => oracles.get(run.id)?.checkStanding(run),
    decided: (command, answered) => oracles.get(command.runId)?.decided(command, meaningsOf(answered)),
    checkAtRest: async (run, items, unanswered) => oracles.get(run.id)?.checkAtRest(run, items, meaningsOf(unanswered)),
  };
}

export function writingActivities(random: Random, jobs: Stage['jobs']): Stage['activityFor'] {
  // The engine keeps slices for runs of over 100 items, which would leave time for few seeds.
  const sliced = new Set(Object.keys(jobs).filter((runId) => boundOf(jobs[runId]) > 1 || random.chance(0.6)));
  return (runId, step) => {
    const position = step.kind === 'item' && !sliced.has(runId) ? step.position : undefined;
    return {
      name: position ? 'item' : 'slice',
      attempts: 3,
      run: (context, wake) => executeItems(context, { retryIntervalMs: 0, wake }, runId, position),
    };
  };
}

function randomJob(random: Random): Job {
  return withRandomPace(random, () => ({
    select: { from: 'shop.orders', where: random.pick(wideConditions) },
    update: { set: random.pick(assignments) },
  }));
}

export function withRandomPace(random: Random, job: () => Job): Job {
  const pace = random.pick([{}, {}, {}, { trial: 2 }, { slice: 3 }, { perSecond: random.pick([10, 10, 10, 0.8]) }]);
  return {
    ...job(),
    pace: {
      ...pace,
      ...(random.chance(0.35) && { batch: random.pick([2, 3, 5]) }),
      ...(random.chance(0.35) && { concurrency: random.pick([2, 3, 4]) }),
    },
  };
}

function disturb(world: World, target: Target): void {
  const { random, scheduler } = world;
  // Half of the edits go for the row that was written last, whose write may still be in doubt.
  const anyRow = (): number => (random.chance(0.5) ? target.lastChanged : random.between(1, target.history.size));
  const edit = (id: number, values: Row | null, ms = 0): unknown =>
    scheduler.spawn('other', 'someone', '', () => target.edit(id, values, ms));

  if (world.strikes('outside edit', 0.006)) edit(anyRow(), freshValues(world), random.pick([0, 0, 0, 600]));
  if (world.strikes('outside delete', 0.001)) edit(anyRow(), null);
  if (world.strikes('outside restore', 0.002)) {
    const id = anyRow();
    edit(id, target.versions(id)[0]?.row ?? null);
  }
  if (world.strikes('outage', 0.002)) target.goDown(random.between(50, 800));
  if (world.strikes('renamed column', 0.001))
    target.renameColumn(random.pick(['note', 'note', 'price']), random.between(300, 2000));
  if (world.strikes('bad constraint', 0.0005)) target.refuseWrites(random.between(500, 3000));
}

function freshValues({ random, scheduler: { now } }: World): Row {
  const edits: Row[] = [{ address: `${now} NEW STREET` }, { price: now + 1 }, { note: `edited at ${now}` }];
  return random.pick([...edits, { status: 'shipped' }, { region: 'east' }]);
}
