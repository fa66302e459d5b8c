import type { Replay } from '../../../src/domain/effect/effect.js';
import { mostTries } from '../../../src/domain/effect/table.js';
import { unknownStreakLimit } from '../../../src/domain/effect/transitions.js';
import type { ReadyCommand } from '../../../src/domain/run/command.js';
import type { Step } from '../../../src/domain/run/step.js';
import { executeItems } from '../../../src/engine/execute/dispatch.js';
import { lookUpReceipts } from '../../../src/engine/execute/settle.js';
import { FakeDatabase } from '../../support/fake-database.js';
import type { Referee } from '../referee.js';
import { type Activity, connectionsTo, type Scenario, type Stage } from '../scenario.js';
import type { World } from '../world.js';
import { columns, jobFor, randomCustomers, randomMailing, randomMessage } from './mailing.js';
import { EffectOracle } from './oracle.js';
import { Provider, reasons, type Spell } from './provider.js';

const retryIntervalMs = 30;
const receiptWaitsMs = [100, 1200];

const aroundACall = ['intent', 'call', 'result'].flatMap((point) => [`before ${point}`, `after ${point}`]);

/** Up to three runs that mail the same few customers through one provider. */
export const effects: Scenario = {
  name: 'effects',
  mustCover: [
    ...aroundACall.flatMap((point) => [`crash ${point}`, `freeze ${point}`]),
    ...['safe', 'keyed', 'unsafe'].map((replay) => `${replay} effect`),
    ...['harmless safe repeat', 'harmless keyed repeat', 'key past its lifetime', 'class edited'],
    ...['call lost', 'call lands late', 'reply lost', 'wrong password after a silence'],
    ...reasons.map((reason) => `refused for ${reason}`),
    ...['receipt found', 'receipt not indexed yet', 'no receipt to find', 'lookup fails'],
    ...['effect lands while unknown', 'effect lands while done'],
    ...['second copy by repeat', 'second copy by again', 'clean run'],
    ...['clean duplicate', 'duplicate in doubt', 'duplicate by once', 'duplicate within a run'],
    ...['done', 'failed', 'unknown', 'skipped', 'duplicate', 'excluded'].map((state) => `item ${state}`),
    ...['happened', 'repeat', 'skip'].map((outcome) => `resolved as ${outcome}`),
    ...['accept', 'resume', 'abort', 'retry'].map((type) => `accepted ${type}`),
    ...['running', 'blocked', 'needs_decision', 'completed'].map((state) => `message while ${state}`),
    ...['refused message', 'double send', 'several calls in hand', "held back by another's rate limit"],
  ],
  setUp,
};

function setUp(world: World, referee: Referee): Stage {
  const { random } = world;
  // It takes five unknown items in a row to block a run, and ten failed ones.
  const customers = randomCustomers(random, random.chance(0.1) ? 12 : random.between(2, 7));
  const database = new FakeDatabase({ lockTimeoutMs: 0 });
  database.createTable('customers', columns, ['id'], customers);
  const once = random.chance(0.4);
  const runIds = ['A', 'B', 'C'].slice(0, random.pick([1, 2, 2, 3]));
  const mailings = runIds.map((runId) => [runId, randomMailing(random, once)] as const);
  const oracle = new EffectOracle(world, referee, Object.fromEntries(mailings), customers);

  const keyed: Replay = { class: 'keyed', keptForMs: random.pick([300, 1000, 60_000]) };
  const replay = random.pick<Replay>([{ class: 'safe' }, keyed, keyed, { class: 'unsafe' }, { class: 'unsafe' }]);
  const hasReceipts = random.chance(0.5);
  world.log(`the provider is ${JSON.stringify({ ...replay, hasReceipts })}`);
  const provider = new Provider(world, replay, hasReceipts, oracle);
  if (customers.length === 12 && random.chance(0.6)) provider.suffer('silence', random.between(2000, 6000));
  const connections = connectionsTo(database, world, referee);
  connections.effect = async () => provider.connect();

  return {
    connections,
    jobs: Object.fromEntries(mailings.map(([runId, mailing]) => [runId, jobFor(mailing)])),
    activityFor: (runId, step) => activityFor(world, runId, step),
    disturb: () => disturb(world, provider, referee),
    compose: () => randomMessage(random),
    lastWords: () => (random.chance(0.3) ? { text: 'stop!' } : null),
    vary: (command) => vary(world, oracle, command),
    committed: (run) => oracle.committed(run),
    decided: (command, answered) => oracle.decided(command, answered),
    checkAtRest: (run, items) => oracle.checkAtRest(run, items),
  };
}

function activityFor({ scheduler }: World, runId: string, step: Step): Activity {
  if (step.kind !== 'effect') {
    return { name: step.kind, attempts: 3, run: (context) => lookUpReceipts(context, receiptWaitsMs, runId) };
  }
  return {
    name: 'effect',
    attempts: step.replay === 'unsafe' ? 1 : mostTries,
    run(context, wake) {
      // The first takes the fence.
      scheduler.current.transactions = ['ledger'];
      scheduler.current.usualTransaction = 'intent';
      return executeItems(context, { retryIntervalMs, wake }, runId, step.position);
    },
  };
}

const spells: Spell[] = ['wrong password', 'outage', 'bad recipient', 'busy recipient', 'rate limit', 'lookup down'];

function disturb(world: World, provider: Provider, { runs }: Referee): void {
  const { random } = world;
  const hasLongList = runs.some(({ state, remaining }) => state === 'running' && remaining > unknownStreakLimit);
  if (world.strikes('bad spell', 0.002)) provider.suffer(random.pick(spells), random.between(200, 2000));
  if (world.strikes('silence', hasLongList ? 0.006 : 0.001)) provider.suffer('silence', random.between(500, 5000));
  if (world.strikes('class edited', 0.002)) provider.suffer('class edited', random.between(100, 1000));
}

function vary({ random }: World, oracle: EffectOracle, command: ReadyCommand): ReadyCommand {
  // Now and then the one key is of an item that cannot take the command.
  const oneOf = (keys: string[]): string[] => [random.pick([...keys, ...keys, '2'])];
  if (command.type === 'approve' && random.chance(0.2)) {
    return { ...command, again: random.chance(0.5) || oneOf(oracle.keysShownAs(command.runId, 'duplicate')) };
  }
  if (command.type !== 'resolve') return command;
  const keys = random.chance(0.5) ? 'all' : oneOf(oracle.keysShownAs(command.runId, 'unknown'));
  return { ...command, keys, outcome: random.pick(['happened', 'repeat', 'repeat', 'skip'] as const) };
}
