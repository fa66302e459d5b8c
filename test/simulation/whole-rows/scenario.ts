import type { Job } from '../../../src/domain/run/job.js';
import { noRow, type Row } from '../../../src/domain/value.js';
import type { Random } from '../random.js';
import type { Referee } from '../referee.js';
import { assignments, randomOrder, wideConditions } from '../rows/catalogue.js';
import { meaningsOf, randomMessage, undoAll } from '../rows/messages.js';
import { withRandomPace, writingActivities } from '../rows/scenario.js';
import type { Assignments } from '../rows/wishes.js';
import { connectionsTo, type Scenario, type Stage, type Words } from '../scenario.js';
import type { World } from '../world.js';
import { type Change, Tables, Transaction } from './database.js';
import { ownTable } from './journalled.js';
import { WholeRowOracle } from './oracle.js';
import { columns, Target } from './target.js';

/** Up to three runs that insert and delete orders, which other rows refer to. */
export const wholeRows: Scenario = {
  name: 'whole-rows',
  usualSeeds: 40,
  mustCover: [
    ...['crash before write', 'crash after write', 'freeze after write', 'freeze with a commit to come'],
    ...['insert with a key', 'insert with no key', 'upsert', 'redo write', 'key used again'],
    ...['plain delete', 'cascade', 'reference set to null'],
    ...['an insert', 'an upsert', 'a delete', 'a cascade'].map((write) => `undo of ${write}`),
    ...['undo refused for a referrer', 'undo refused for a taken key', 'refused a lock for insert'],
    ...['outside edit', 'outside insert', 'outside delete', 'outside reference', 'outside restore'],
    ...['commit lost', 'commit unanswered', 'bad row', 'outside write to a row in doubt'],
    ...['batch committed', 'write after a stop', 'exact live'],
    ...['done', 'undone', 'unchanged', 'excluded', 'skipped', 'failed', 'conflict'].map((state) => `item ${state}`),
  ],
  setUp,
};

function setUp(world: World, referee: Referee): Stage {
  const { random } = world;
  const tables = randomTables(random);
  const target = new Target(world, tables);
  const oracles = new Map<string, WholeRowOracle>();
  for (const runId of ['A', 'B', 'C'].slice(0, random.pick([1, 1, 2, 2, 3]))) {
    const set = random.chance(0.5) ? random.pick(assignments) : null;
    const job = withRandomPace(random, () => (set ? randomInsert(random, runId, set) : randomDelete(random)));
    oracles.set(runId, new WholeRowOracle(world, referee.ledger.read(runId), job, set ?? {}));
  }
  const jobs = Object.fromEntries([...oracles].map(([runId, { job }]) => [runId, job]));
  const deleted: Change[] = [];

  target.onCommit = async (by, changes) => {
    deleted.push(...changes.filter(({ after }) => !after));
    for (const [runId, oracle] of oracles) {
      if (runId !== by) await oracle.otherWrote(changes);
      else for (let items = await oracle.wrote(changes); items > 0; items--) referee.wrote(by, oracle.job);
    }
  };
  target.onSilence = () => disturb(world, target, deleted, 40);
  return {
    connections: connectionsTo(target, world, referee),
    jobs,
    activityFor: writingActivities(random, jobs),
    disturb: () => disturb(world, target, deleted),
    compose: (runId) => (jobs[runId]?.delete ? messageWithoutValues(random) : randomMessage(random)),
    lastWords: () => (random.chance(0.7) ? undoAll : null),
    committed: async (run) => oracles.get(run.id)?.checkStanding(run),
    decided: (command, answered) => oracles.get(command.runId)?.decided(command, meaningsOf(answered)),
    checkAtRest: async (run, items) => oracles.get(run.id)?.checkAtRest(run, items),
  };
}

const referringTables = [ownTable, 'lines', 'parts', 'notes'];

/** Inserts take their items from `drafts`, some of whose keys and codes are those of orders. */
function randomTables(random: Random): Tables {
  const foreignKeys = {
    [ownTable]: { to: ownTable, onDelete: random.pick(['refuse', 'delete', 'set'] as const) },
    lines: { to: ownTable, onDelete: random.pick(['refuse', 'delete'] as const) },
    parts: { to: 'lines', onDelete: 'delete' },
    notes: { to: ownTable, onDelete: 'set' },
    drafts: { to: 'drafts', onDelete: 'refuse' },
  } as const;
  const fields = columns.map(({ name }) => name);
  const tables = new Tables(foreignKeys, fields, random.chance(0.6));
  const transaction = new Transaction(tables);
  const fill = (table: string, size: number, parentOf: (id: number) => number | null): number => {
    for (let id = 1; id <= size; id++)
      transaction.insert(table, { ...randomOrder(random, id), code: `code ${id}`, parent: parentOf(id) });
    return size;
  };
  const anOlderRow = (id: number): number | null => (id > 1 && random.chance(0.3) ? random.between(1, id - 1) : null);
  const orders = fill(ownTable, random.between(3, 8), anOlderRow);
  const lines = fill('lines', random.between(1, 4), () => random.between(1, orders));
  fill('parts', random.between(0, 2), () => random.between(1, lines));
  fill('notes', random.between(0, 3), () => random.between(1, orders));
  fill('drafts', orders + random.between(1, 4), anOlderRow);
  transaction.commit();
  return tables;
}

function randomInsert(random: Random, runId: string, set: Assignments): Job {
  const key = random.pick<Assignments | null>([null, { id: '{{ id }}' }, { code: '{{ code }}' }]);
  const values = { ...set, ...key, origin: `${runId} {{ id }}`, ...(random.chance(0.5) && { parent: '{{ parent }}' }) };
  const onConflict = key ? random.pick([undefined, 'skip', 'update', 'update'] as const) : undefined;
  return {
    select: { from: 'shop.drafts', where: random.pick(wideConditions) },
    insert: { into: `shop.${ownTable}`, values, ...(onConflict && { onConflict }) },
  };
}

function randomDelete(random: Random): Job {
  return {
    select: { from: `shop.${ownTable}`, where: random.pick(wideConditions) },
    delete: { cascade: random.chance(0.7) },
  };
}

function messageWithoutValues(random: Random): Words {
  const words = randomMessage(random);
  return words.correction?.set ? messageWithoutValues(random) : words;
}

function disturb(world: World, target: Target, deleted: Change[], eagerness = 1): void {
  const { random, scheduler } = world;
  // Half of it goes for the row that was written last, whose write may still be in doubt.
  const anOrder = (): number => (random.chance(0.5) ? target.lastWritten : random.between(1, 12));
  const anyRow = (): [table: string, key: Row] => {
    const table = random.chance(0.6) ? ownTable : random.pick(referringTables);
    return [table, { id: table === ownTable ? anOrder() : random.between(1, 4) }];
  };
  const fresh = (): Row => ({ note: `written at ${scheduler.now}` });
  const deeds: [name: string, probability: number, work: (transaction: Transaction) => unknown][] = [
    ['edit', 0.004, (transaction) => transaction.write(...anyRow(), fresh())],
    ['delete', 0.002, (transaction) => transaction.write(...anyRow(), noRow)],
    ['insert', 0.003, (transaction) => transaction.insert(ownTable, { ...fresh(), ...randomKey(random, anOrder()) })],
    [
      'reference',
      0.003,
      (transaction) => transaction.insert(random.pick(referringTables), { ...fresh(), parent: anOrder() }),
    ],
    ['new parent', 0.002, (transaction) => transaction.write(...anyRow(), { parent: anOrder() })],
    [
      'restore',
      0.002,
      (transaction) => deleted.slice(-1).map(({ table, before }) => transaction.insert(table, before ?? {})),
    ],
  ];
  for (const [name, probability, work] of deeds) {
    if (world.strikes(`outside ${name}`, probability * eagerness))
      scheduler.spawn('other', 'someone', '', () => target.meddle(work, random.pick([0, 0, 0, 300])));
  }
}

function randomKey(random: Random, id: number): Row {
  return random.pick<Row>([{}, { id }, { code: `code ${id}` }]);
}
