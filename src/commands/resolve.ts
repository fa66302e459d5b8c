import type { Resolution } from '../domain/effect/resolution.js';
import type { Run } from '../domain/run/run.js';
import type { Context } from './context.js';
import { type DecisionOptions, sendCommand } from './decide.js';

export interface ResolveOptions extends DecisionOptions, Pick<Resolution, 'keys' | 'outcome' | 'receipt'> {
  /** That of the report which listed the unknown items. */
  digest: string;
}

export function resolveRun(context: Context, runId: string, options: ResolveOptions): Promise<Run> {
  const { digest, keys, outcome, receipt } = options;
  return sendCommand(context, { type: 'resolve', runId, seen: digest, keys, outcome, receipt }, options);
}
