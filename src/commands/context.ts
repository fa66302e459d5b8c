import type { Config } from '../config/index.js';
import type { PlanResources } from '../engine/plan/tools.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Engine } from './temporal/client.js';

/** What every use case works with. */
export interface Context {
  config(): Config;
  ledger: Ledger;
  engine: Engine;
  /** Loads the connectors, which most commands never need. */
  resources(): Promise<PlanResources>;
  /** Who is recorded for messages and decisions. */
  actor: string;
  notify(notice: string): void;
}

/** Enough to say what jobs can reach. A worker has it too. */
export type Project = Pick<Context, 'config' | 'resources'>;
