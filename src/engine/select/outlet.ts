import { taskEffect } from '../../connectors/tasks/effect.js';
import { actionOf, viaOf } from '../../domain/effect/actions.js';
import type { Effect } from '../../domain/effect/effect.js';
import { atAsync, badInput } from '../../domain/errors.js';
import type { Definition, EffectTarget } from '../../domain/run/definition.js';
import type { Job } from '../../domain/run/job.js';
import type { Resources } from '../attempt.js';
import { defineTaskTarget, taskOf } from './task/declared.js';

/** Where a job's effects go; null for a job that changes rows. */
export async function defineEffectTarget(resources: Resources, job: Job): Promise<EffectTarget | null> {
  if (job.task) return defineTaskTarget(resources, job, job.task.name);
  const { connections } = resources;
  const action = actionOf(job);
  if (!action) return null;
  const kind = 'send' in action ? 'send' : 'request';
  const connection = viaOf(action);
  await atAsync(`${kind}.via`, () => connections.effect(connection, kind));
  return { kind, connection, identity: connections.effectIdentity(connection) };
}

export function effectTargetOf({ outlet }: Definition): EffectTarget {
  if (!outlet) throw new Error('This run has no outside effects.');
  return outlet;
}

/** Another provider would know neither the keys nor the receipts, and is not what was approved. */
export async function openEffect(resources: Resources, outlet: EffectTarget): Promise<Effect> {
  const { connection, kind, identity } = outlet;
  if (kind === 'task') return taskEffect(await taskOf(resources, outlet));
  const { connections } = resources;
  const now = connections.effectIdentity(connection);
  if (now !== identity) {
    throw badInput(
      `The connection ${connection} now points at ${now}, but this run was made for ${identity}. Point it back, or abort and start the job again: what is done will show as duplicates.`,
    );
  }
  return connections.effect(connection, kind);
}
