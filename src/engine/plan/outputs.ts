import { badInput } from '../../domain/errors.js';
import { isRecord, type Json } from '../../domain/json.js';
import { limits } from '../../domain/limits.js';
import { earlierRunsOf, type Plan, type Step, stepNamed } from '../../domain/plan/plan.js';
import { unknownOrigin } from '../../domain/plan/planner.js';
import { stepsNamedIn } from '../../domain/plan/spec.js';
import { type Definition, itemShape, itemSource } from '../../domain/run/definition.js';
import { flatten } from '../../domain/run/frozen.js';
import { toScalars } from '../../domain/value.js';
import { number } from '../../domain/words.js';
import type { RunReader } from '../../ledger/run-reader.js';
import type { Outputs } from './fill-in.js';

export interface Runs {
  read(runId: string): RunReader;
}

interface Gathered {
  outputs: Outputs;
  /** The connections whose data they hold. Counts are not data. */
  connections: string[];
}

/** The outputs that the templates in `user` name. A query's rows are read only where they are asked for. */
export async function gatherOutputs(runs: Runs, plan: Plan, user: unknown): Promise<Gathered> {
  const text = JSON.stringify(user) ?? '';
  const gathered: Gathered = { outputs: {}, connections: [] };
  for (const id of stepsNamedIn(user)) {
    const step = stepNamed(plan, id);
    if (!step?.outcome) throw badInput(`Step ${id} has no output.`);
    const { output } = step.outcome;
    const onlyCounts = !new RegExp(
      `steps(?!\\.[\\w-]+\\.(?:counts?|total|clean|run|answer)(?![\\w-]))\\W+${id}(?![\\w-])`,
    ).test(text);
    gathered.outputs[id] = output;
    // A template can reach a whole output by a way that names no field, and a user's tool can call anything `count`.
    if (onlyCounts && step.runId !== null && isRecord(output)) {
      const { result: _, ...counts } = output;
      gathered.outputs[id] = counts;
    } else if (step.spec.tool === 'query' && step.runId !== null && isRecord(output)) {
      const reader = runs.read(step.runId);
      const { source, lookups } = await reader.definition();
      gathered.outputs[id] = { ...output, rows: await rowsOf(reader, id) };
      gathered.connections.push(
        (source.table ?? source.query)?.connection ?? unknownOrigin,
        ...lookups.map(({ table }) => table.connection),
      );
    } else if (step.spec.tool !== 'ask' && step.spec.tool !== 'draft') gathered.connections.push(unknownOrigin);
  }
  return gathered;
}

/** The step's earlier runs that have left changes on the same kind of item as its present one. */
export async function earlierSources(runs: Runs, plan: Plan, step: Step): Promise<string[]> {
  const earlier = earlierRunsOf(plan, step).filter(({ reach }) => reach !== 'none' && reach === step.reach);
  if (step.runId === null || earlier.length === 0) return [];
  const kind = kindOfItems(await runs.read(step.runId).definition());
  const sources: string[] = [];
  for (const { runId } of earlier) {
    const reader = runs.read(runId);
    if ((await reader.load()).live > 0 && kindOfItems(await reader.definition()) === kind) sources.push(runId);
  }
  return sources;
}

function kindOfItems(definition: Definition): string {
  const { table, key } = itemSource(definition);
  const fields = itemShape(definition).columns.map(({ name }) => name);
  return JSON.stringify(table ? [table.connection, table.name] : [key, fields]);
}

async function rowsOf(reader: RunReader, id: string): Promise<Json[]> {
  const rows: Json[] = [];
  let bytes = 0;
  for await (const items of reader.items.pages(100, 'done')) {
    const page = items.map(({ frozen }) => ({
      ...toScalars(frozen.row),
      ...Object.fromEntries(Object.entries(frozen.lookups ?? {}).map(([name, row]) => [name, row && toScalars(row)])),
      ...(frozen.items && { items: frozen.items.map((member) => toScalars(flatten(member))) }),
    }));
    bytes += JSON.stringify(page).length;
    // Fewer rows than there are would make a wrong count or list.
    if (bytes > limits.itemBytes) {
      throw badInput(
        `The rows of step ${id} are over ${number(limits.itemBytes)} bytes, too many for a template. Use \`select: { step: ${id} }\`.`,
      );
    }
    rows.push(...page);
  }
  return rows;
}
