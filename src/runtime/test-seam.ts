import { channel } from 'node:diagnostics_channel';
import type { Connections } from '../connectors/connections.js';
import type { Ledger } from '../ledger/ledger.js';

/** What a worker reads and writes through. */
export interface WorkerParts {
  ledger: Ledger;
  connections: Connections;
}

export interface WorkerOpening {
  /** The folder of the worker's config. */
  readonly directory: string;
  /** A subscriber may replace each with a wrapper. */
  readonly parts: WorkerParts;
}

const opening = channel('holdpoint:worker:opening');

/** Internal: how tests stop a worker at an exact point. With no subscriber, the parts come back as they are. */
export function throughTestSeam(directory: string, parts: WorkerParts): WorkerParts {
  opening.publish({ directory, parts } satisfies WorkerOpening);
  return parts;
}
