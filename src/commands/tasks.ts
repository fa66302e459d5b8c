import type { Json } from '../domain/json.js';
import type { Reach } from '../domain/plan/spec.js';
import type { Project } from './context.js';

/** A task or a tool of the config's `tasks` file. */
export interface TaskView {
  /** A plan names a tool as a step's `tool`. A task is a job's `task`, and in a plan the `task` of a `bulk` step. */
  kind: 'task' | 'tool';
  name: string;
  description: string;
  /** A JSON Schema. */
  input: Record<string, Json>;
  /** The JSON Schema of a task's item. */
  item: Record<string, Json> | null;
  /** The task has no items of its own. */
  needsSelect: boolean;
  reach: Reach;
  replay: 'safe' | 'keyed' | 'unsafe';
}

export async function listTasks(context: Project): Promise<TaskView[]> {
  const declared = (await (await context.resources()).tasks?.all()) ?? [];
  return [...declared.values()].map(({ kind, name, description, input, item, items, reach, replay }) => ({
    kind,
    name,
    description,
    input: input.jsonSchema,
    item: kind === 'task' ? item.jsonSchema : null,
    needsSelect: kind === 'task' && !items,
    reach,
    replay: replay.class,
  }));
}
