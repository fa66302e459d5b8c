import type { Meter } from '../../connectors/meter.js';
import type { Definition } from '../../domain/run/definition.js';
import type { Resources } from '../attempt.js';

/** How a run's items count against the rate limit of the connection that it writes to. */
export interface RateCost {
  meter: Meter;
  costPerItem: number;
  /** The connector counts each request itself, so it must hear of those that a turn has paid for. */
  prepays: boolean;
}

/** A REST record is read, then written. */
const requestsPerRecord = 2;

/** Null for a task, which has no connection, and for a database without a limit, which never asks for a wait. */
export function rateCostOf({ connections }: Resources, { target, outlet }: Definition): RateCost | null {
  if (outlet)
    return outlet.task ? null : { meter: connections.meter(outlet.connection), costPerItem: 1, prepays: false };
  if (!target) return null;
  const meter = connections.meter(target.table.connection);
  if (target.table.rest) return { meter, costPerItem: requestsPerRecord, prepays: true };
  return meter.limit.intervalMs > 0 ? { meter, costPerItem: 1, prepays: false } : null;
}

export function rateLimitMsOf(resources: Resources, definition: Definition): number | undefined {
  const rateCost = rateCostOf(resources, definition);
  return (rateCost && rateCost.costPerItem * rateCost.meter.limit.intervalMs) || undefined;
}
