import type { z } from 'zod';
import type { Config } from '../config/index.js';
import { badInput, faultsOf } from '../domain/errors.js';
import type { PlanResources } from '../engine/plan/tools.js';
import type { Ledger } from '../ledger/ledger.js';
import type { TemporalClient } from './temporal/client.js';

/** What every use case works with. */
export interface Context {
  config(): Config;
  ledger: Ledger;
  temporal: TemporalClient;
  /** Loads the connectors, which most commands never need. */
  resources(): Promise<PlanResources>;
  /** Who is recorded for messages and decisions. */
  actor: string;
  notify(notice: string): void;
}

/** Enough to say what jobs can reach. A worker has it too. */
export type Project = Pick<Context, 'config' | 'resources'>;

/** Scripts in plain JavaScript have no type checker to stop a wrong argument. */
export function checked<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (!result.success) throw badInput(`${faultsOf(result.error)}. Nothing was changed.`);
  return result.data;
}
