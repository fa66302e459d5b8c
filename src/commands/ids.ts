import { randomBytes } from 'node:crypto';
import { HoldpointError } from '../domain/errors.js';
import type { Context } from './context.js';

export function idFor(title: string): string {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? ['run'];
  return `${words.slice(0, 4).join('-').slice(0, 40)}-${randomBytes(3).toString('hex')}`;
}

/** Runs and plans share Temporal's workflow ids, with each other and with other projects on the server. */
export async function claimWorkflowId({ ledger, engine }: Context, id: string, kind: 'run' | 'plan'): Promise<void> {
  const isTaken = kind === 'run' ? (await ledger.plans.fingerprintOf(id)) !== null : await ledger.hasRun(id);
  if (isTaken)
    throw new HoldpointError(
      'refused',
      `There is a ${kind === 'run' ? 'plan' : 'run'} ${id} already. Choose another id.`,
    );
  await engine.ensure();
  await engine.isOpen(id);
}
