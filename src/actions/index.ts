import { z } from 'zod';
import type { Definition } from '../domain/run/definition.js';
import type { Job } from '../domain/run/job.js';
import type { Revision } from '../domain/run/revision.js';
import type { Action, RowSpec } from './action.js';
import type { Resources } from './attempt.js';
import { deleteRows } from './delete/index.js';
import { insert } from './insert/index.js';
import { request } from './request/index.js';
import { failingDoubtful, type Rules, type RunName } from './rules.js';
import { send } from './send/index.js';
import { task } from './task/index.js';
import { update } from './update/index.js';

// Exported so that the package's type `Job` has their keys.
export { deleteRows, insert, request, send, task, update };

/** Every action. A new one is a folder, and an entry here. */
export const actions: Action[] = [update, insert, deleteRows, send, request, task];

/** A job without an action only selects, as a plan's query does. Its items are done once they are frozen. */
const query: Action = {
  name: 'query',
  schema: z.never(),
  takes: [],
  reach: async () => 'none',
  define: async (_, definition) => ({ definition, set: {} }),
  compile: async () => ({ render: () => ({ goal: {} }) }),
  open: () => Promise.reject(new Error('A query has no work to do.')),
  settle: async () => {},
  views: update.views,
};

export function actionOf(job: Job): Action {
  return actions.find((action) => specOf(job, action) !== undefined) ?? query;
}

export function specOf(job: Job, { name }: Action): unknown {
  return Reflect.get(job, name);
}

export function rowSpecOf(job: Job): RowSpec | undefined {
  const action = actionOf(job);
  return action.rows?.(specOf(job, action));
}

export async function loadRules(
  resources: Resources,
  definition: Definition,
  revision: Revision,
  run: RunName,
): Promise<Rules> {
  return failingDoubtful(
    await actionOf(definition.job).compile(resources, definition, revision, run),
    definition,
    revision,
  );
}
