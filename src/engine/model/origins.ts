import { isRecord, type Json } from '../../domain/json.js';
import { unknownOrigin } from '../../domain/plan/planner.js';
import { builtInTools, stepsNamedIn } from '../../domain/plan/spec.js';
import type { StepView } from '../../domain/plan/step-view.js';

type Call = Pick<StepView, 'tool'> & { input?: Json };

function part(value: Json | undefined, ...path: string[]): Json | undefined {
  const follow = (parent: Json | undefined, key: string): Json | undefined =>
    isRecord(parent) ? parent[key] : undefined;
  return path.reduce(follow, value);
}

function selectOf({ tool, input }: Call): Json | undefined {
  return tool === 'query' ? input : part(input, 'select');
}

function readsFile(call: Call): boolean {
  return part(selectOf(call), 'upload') !== undefined;
}

function runsOwnCode({ tool, input }: Call): boolean {
  return !builtInTools.includes(tool) || part(input, 'task') !== undefined;
}

/** The tables that a step names, and the connection of its effect. */
function placesOf(step: Call): string[] {
  const { input } = step;
  const select = selectOf(step);
  return [
    part(select, 'from'),
    ...Object.values(part(select, 'with') ?? {}).map((lookup) => part(lookup, 'from')),
    ...['update', 'delete'].map((action) => part(input, action, 'target')),
    part(input, 'insert', 'into'),
    ...[input, part(input, 'send'), part(input, 'request')].map((action) => part(action, 'via')),
  ].filter((place) => typeof place === 'string');
}

function touchedBy(step: Call): string[] {
  if (runsOwnCode(step) || readsFile(step) || part(selectOf(step), 'run') !== undefined) return [unknownOrigin];
  return placesOf(step).flatMap((place) => place.split('.', 1));
}

/** The connections whose data can have reached these steps. An id stands for every version of its step. */
export function originsOf(steps: readonly StepView[], ids: readonly string[]): string[] {
  const reached = new Set(ids);
  const origins = new Set<string>();
  for (const id of reached) {
    for (const step of steps.filter((one) => one.id === id)) {
      for (const origin of touchedBy(step)) origins.add(origin);
      for (const need of step.needs) reached.add(need);
    }
  }
  return [...origins];
}

/** Checking a step reads data in three places: its file, its rows for a unique key, and a REST resource for its fields. */
export function originsOfObjection(call: Call, objection: string): string[] {
  const isOfResource =
    / answered \d{3}/.test(objection) || placesOf(call).some((place) => objection.includes(`${place}: `));
  return readsFile(call) || objection.includes('select.key:') || isOfResource ? touchedBy(call) : [];
}

/** A step that failed before it started has only been checked, and had its templates filled in. */
export function originsOfProblem(steps: readonly StepView[], step: StepView): string[] {
  if (step.filledInput !== null || runsOwnCode(step)) return originsOf(steps, [step.id]);
  return [...originsOf(steps, stepsNamedIn(step.input)), ...originsOfObjection(step, step.problem ?? '')];
}
