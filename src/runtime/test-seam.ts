// Internal: how tests stop a worker at an exact point. The channel also reaches the worker of the bundled CLI.
import { channel } from 'node:diagnostics_channel';
import type { Resources } from '../actions/attempt.js';

/** What a worker reads and writes through. */
export type WorkerParts = Pick<Resources, 'ledger' | 'connections' | 'aroundRecord'>;

interface Opening {
  parts: WorkerParts;
  /** The folder of the worker's config. */
  directory: string;
}

const openings = channel('holdpoint:worker:opening');

/** Lets `wrap` replace parts of each worker that this process opens from now on. */
export function wrapWorkerParts(wrap: (parts: WorkerParts, directory: string) => Partial<WorkerParts>): void {
  openings.subscribe((message) => {
    const opening = message as Opening;
    opening.parts = { ...opening.parts, ...wrap(opening.parts, opening.directory) };
  });
}

/** With no wrapper, the parts come back as they are. */
export function throughTestSeam(directory: string, parts: WorkerParts): WorkerParts {
  const opening: Opening = { parts, directory };
  openings.publish(opening);
  return opening.parts;
}
