import { randomBytes } from 'node:crypto';
import { badInput, HoldpointError } from '../domain/errors.js';
import type { Context } from './context.js';

export function idFor(title: string): string {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? ['run'];
  return `${words.slice(0, 4).join('-').slice(0, 40)}-${randomBytes(3).toString('hex')}`;
}

/** Runs and plans share Temporal's workflow ids, with each other and with other projects on the server. */
export async function claimWorkflowId({ ledger, temporal }: Context, id: string, kind: 'run' | 'plan'): Promise<void> {
  const isTaken = kind === 'run' ? (await ledger.plans.fingerprintOf(id)) !== null : await ledger.hasRun(id);
  const other = kind === 'run' ? 'plan' : 'run';
  if (isTaken) throw new HoldpointError('refused', `There is a ${other} ${id} already. Choose another id.`);
  await temporal.ensure();
  await temporal.isOpen(id);
}

export function checkId(id: string, kind: 'run' | 'plan'): void {
  // The ids of a plan's runs add a step's id and a number to its own.
  const longest = kind === 'run' ? 120 : 70;
  if (/^[\p{L}\p{N}][\p{L}\p{N}._:@+-]*$/u.test(id) && [...String(id)].length <= longest) return;
  const form = `Use up to ${longest} letters, digits and . _ : @ + -, a letter or digit first.`;
  throw badInput(`${JSON.stringify(id)} cannot be a ${kind}'s id. ${form}`);
}
