import type { EngineContext } from '../../src/actions/attempt.js';
import type { ConnectionSettings } from '../../src/config/index.js';
import { Connections } from '../../src/connectors/connections.js';
import type { Database } from '../../src/domain/connector.js';
import type { Command, ReadyCommand } from '../../src/domain/run/command.js';
import type { Item } from '../../src/domain/run/item.js';
import type { Job } from '../../src/domain/run/job.js';
import type { Message } from '../../src/domain/run/message.js';
import type { Run } from '../../src/domain/run/run.js';
import type { Step } from '../../src/domain/run/step.js';
import type { Referee } from './referee.js';
import type { World } from './world.js';

const shop: ConnectionSettings = {
  type: 'sqlite',
  name: 'shop',
  file: 'shop.db',
  identity: 'shop',
  readOnly: false,
  tables: null,
  writable: null,
};

/** A scenario's one connection, with its fake database. Now and then it has a rate limit. */
export function connectionsTo(database: Database, world: World, { ledger }: Referee): Connections {
  const perSecond = world.random.chance(0.15) ? world.random.pick([20, 5, 1.5]) : undefined;
  if (perSecond) world.count('seeds with a rate limit');
  if (perSecond) world.log(`the connection allows ${perSecond} a second`);
  const settings = { ...shop, perSecond };
  return new Connections(() => settings, { open: () => database, limits: ledger.rateLimits });
}

export type Words = Pick<Message, 'text' | 'correction'>;

/** The work behind a step, and how often its retry policy tries it. */
export interface Activity {
  name: string;
  attempts: number;
  run(context: EngineContext, wake: (runId: string) => Promise<void>): Promise<void>;
}

/** A fake target for one seed, with the jobs that act on it and the oracle that watches it. */
export interface Stage {
  connections: Connections;
  /** By run id. */
  jobs: Record<string, Job>;
  /** For any step but `select`, `revise`, `settle`, `wait` and `end`. */
  activityFor(runId: string, step: Step): Activity;
  /** Called on every tick while faults are on. */
  disturb(): void;
  /** Something that a person might write to a run. */
  compose(runId: string): Words;
  /** What a person writes to a run that has ended, after the faults. */
  lastWords(): Words | null;
  /** Fills in a command as a person might, who need not take a report's choice as it stands. */
  vary?(command: ReadyCommand): ReadyCommand;
  /** Hears of each ledger transaction, before `decided` does. */
  committed?(run: Run): Promise<void>;
  /** A command took effect, and answered these messages. */
  decided(command: Command, answered: Words[]): void;
  /** The run has ended or waits for a person, and is not blocked: compare what it says with the target. */
  checkAtRest(run: Run, items: Item[], unanswered: Words[]): Promise<void>;
}

export interface Scenario {
  name: string;
  /** Counters of its own that a few hundred seeds must all reach. */
  mustCover: string[];
  /** How many seeds `npm test` plays, if not 100. */
  usualSeeds?: number;
  setUp(world: World, referee: Referee): Stage;
}
