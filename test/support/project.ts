import { randomBytes } from 'node:crypto';
import { mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Connection, Client as TemporalClient } from '@temporalio/client';
import { afterAll, afterEach, beforeAll, beforeEach, inject, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { type Client, connect, type RunOptions, type RunView } from '../../src/client.js';
import type { Job } from '../../src/domain/run/job.js';
import { stopEngine } from '../../src/runtime/embedded/index.js';
import { type RunningWorker, startWorker } from '../../src/worker.js';
import { createMysqlDatabase, flavours } from './mysql.js';
import { createDatabase, hasPostgres } from './postgres.js';
import { type Hold, type HoldPoint, holdsOf, placeHold } from './project-hold.js';
import { type Dialect, newAddress, Shop, type TargetKind } from './project-shop.js';
import { type ChildWorker, forkWorker } from './project-worker.js';
import './temporal-runtime.js';

export { createDatabase } from './postgres.js';
export { until } from './project-hold.js';
export { cancelledIds, type Dialect, newAddress, oldAddress } from './project-shop.js';

/** For `describe.each`. */
export const dialects: Dialect[] = hasPostgres ? ['sqlite', 'postgres'] : ['sqlite'];
/** MySQL and MariaDB have quicker tests of their own, below Temporal, so here they join only on request. */
export const targetKinds: TargetKind[] = [...dialects, ...(process.env.HOLDPOINT_ALL_TARGETS ? flavours : [])];

/** The story's job: ACME's 41 orders get the new address. */
export const moveOrders: Job = {
  title: 'New delivery address',
  select: { from: 'shop.orders', where: "customer = 'ACME'" },
  update: { set: { address: newAddress } },
};

export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

export interface Settings {
  /** More keys of the connection `shop`, such as its guards. */
  shop?: Record<string, unknown>;
  /** More connections. */
  connections?: Record<string, unknown>;
  /** Top-level keys of holdpoint.yaml, which replace the defaults. `temporal: {}` means the embedded server. */
  config?: Record<string, unknown>;
}

export interface ProjectOptions extends Settings {
  target?: TargetKind;
  /** Default: PostgreSQL if the target is. */
  ledger?: Dialect;
  /** How many orders ACME has. Default: 41. */
  orders?: number;
  /** Whether to start a worker in this process. Default: true. */
  worker?: boolean;
}

/** A folder with a holdpoint.yaml and a shop, and a client for it. Get one from `createProject` or `useProject`. */
export class Project {
  directory = '';
  configFile = '';
  shop!: Shop;
  client!: Client;
  /** What clients and in-process workers have said on the side. */
  readonly notices: string[] = [];
  private readonly options: ProjectOptions;
  private readonly closers: (() => unknown)[] = [];
  ledgerUrl: string | undefined;
  private temporalClient: TemporalClient | undefined;

  constructor(options: ProjectOptions) {
    this.options = options;
  }

  async open(): Promise<void> {
    const { target = 'sqlite', ledger = target, orders, worker = true } = this.options;
    this.directory = realpathSync(mkdtempSync(join(tmpdir(), 'holdpoint-project-')));
    this.configFile = join(this.directory, 'holdpoint.yaml');
    this.closers.push(() => rmSync(this.directory, { recursive: true, force: true }));
    this.closers.push(() => stopEngine(this.stateDirectory));
    this.shop = await Shop.open(target, await this.newShop(target));
    this.closers.push(() => this.shop.close());
    await this.shop.reset(orders);
    if (ledger === 'postgres') this.ledgerUrl = await createDatabase();
    this.configure();
    this.client = await this.connect('ana');
    if (worker) await this.startWorker();
  }

  private async newShop(target: TargetKind): Promise<string> {
    if (target === 'sqlite') return join(this.directory, 'shop.db');
    return target === 'postgres' ? createDatabase() : createMysqlDatabase(target);
  }

  get stateDirectory(): string {
    return join(this.directory, '.holdpoint');
  }

  private get holds(): string {
    return holdsOf(this.directory);
  }

  /** Writes holdpoint.yaml: the project's settings, and over them these. */
  configure({ shop, connections, config }: Settings = {}): void {
    const { dialect, location } = this.shop;
    const type = dialect === 'MariaDB' || dialect === 'MySQL' ? 'mysql' : dialect;
    const own = { type, ...(dialect === 'sqlite' ? { file: 'shop.db' } : { url: location }) };
    const settings = {
      connections: { shop: { ...own, ...this.options.shop, ...shop }, ...this.options.connections, ...connections },
      ledger: this.ledgerUrl,
      temporal: { address: inject('temporalAddress') },
      timing: { retryInterval: '20ms' },
      ...this.options.config,
      ...config,
    };
    writeFileSync(`${this.configFile}.new`, stringify(settings));
    renameSync(`${this.configFile}.new`, this.configFile);
  }

  /** Another person's client. */
  async connect(actor: string): Promise<Client> {
    const client = await connect({ config: this.configFile, actor, onNotice: (notice) => this.notices.push(notice) });
    this.closers.push(() => client.close());
    return client;
  }

  /** Temporal's own client, for the shared server. */
  get temporal(): TemporalClient {
    if (!this.temporalClient) {
      const connection = Connection.lazy({ address: inject('temporalAddress') });
      this.closers.push(() => connection.close());
      this.temporalClient = new TemporalClient({ connection });
    }
    return this.temporalClient;
  }

  async startWorker(): Promise<RunningWorker> {
    const worker = await startWorker({ config: this.configFile, onNotice: (notice) => this.notices.push(notice) });
    this.closers.push(() => worker.stop());
    return worker;
  }

  /** A worker that can be killed or frozen. */
  async spawnWorker(): Promise<ChildWorker> {
    const { worker, ready } = forkWorker(this.configFile);
    this.closers.push(() => worker.kill());
    await ready;
    return worker;
  }

  /** Stops this project's workers, once, at a point in the write of the shop's row with this key. */
  hold(key: string | number, point: HoldPoint = 'lock'): Hold {
    return placeHold(this.holds, String(key), point);
  }

  releaseHolds(): void {
    rmSync(this.holds, { recursive: true, force: true });
  }

  /** All tests share a Temporal server, so each run needs an id of its own. */
  newId(): string {
    return `run-${randomBytes(6).toString('hex')}`;
  }

  /** Starts and approves a job, and returns the run's id without waiting. */
  async start(job: Job = moveOrders, options: RunOptions = {}): Promise<string> {
    return (await this.client.run(job, { id: this.newId(), yes: true, detach: true, ...options })).id;
  }

  /** Starts a job and does `act` while the worker stands before the row with this key. Returns the run at rest. */
  async interruptAt(key: string | number, act: string | ((id: string) => unknown), job?: Job): Promise<RunView> {
    const hold = this.hold(key);
    const id = await this.start(job);
    await hold.reached();
    await (typeof act === 'string' ? this.client.say(id, act) : act(id));
    hold.release();
    return this.client.wait(id);
  }

  /** Accepts the proposal that the view shows. Returns the run at rest. */
  async accept({ id, awaiting }: RunView, options: { keepDone?: boolean } = {}): Promise<RunView> {
    await this.client.resume(id, { accept: true, digest: awaiting?.digest, ...options });
    return this.client.wait(id);
  }

  async close(): Promise<void> {
    this.releaseHolds();
    const failures: unknown[] = [];
    for (const closer of this.closers.splice(0).reverse()) {
      try {
        await closer();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** A project for the running test. */
export async function createProject(options: ProjectOptions = {}): Promise<Project> {
  const project = new Project(options);
  onTestFinished(() => project.close());
  await project.open();
  return project;
}

/** One project for a whole suite, which saves starting a worker for each test. Each gets a fresh shop and config. */
export function useProject(options: ProjectOptions = {}): Project {
  const project = new Project(options);
  beforeAll(() => project.open());
  beforeEach(async () => {
    project.configure();
    project.notices.length = 0;
    await project.shop.reset(options.orders);
  });
  afterEach(() => project.releaseHolds());
  afterAll(() => project.close());
  return project;
}
