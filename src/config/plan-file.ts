import type { Json } from '../domain/json.js';
import { type PlanSpec, planSpecSchema, stepSpecSchema } from '../domain/plan/spec.js';
import { parseText } from './document/parse.js';
import { type KeyPath, refuse } from './document/problem.js';
import { checkSchema } from './document/schema-check.js';
import { readTextFile } from './document/text-file.js';
import type { ReadRules } from './document/tree-reader.js';
import { jobRules } from './job-file.js';

const inputOf = (keys: KeyPath): KeyPath | null => (keys[0] === 'steps' && keys[2] === 'input' ? keys.slice(3) : null);

/** A step's input is read as a job's parts are, so that a postcode keeps its leading zero there too. */
const planRules: ReadRules = {
  keepsSpelling(keys) {
    const input = inputOf(keys);
    if (!input) return keys[0] === 'checks';
    return !['expect', 'pace', 'select'].includes(String(input[0]));
  },
  keepsNumber(keys) {
    const input = inputOf(keys);
    return input !== null && (input[0] === 'json' || (jobRules.keepsNumber?.(input) ?? false));
  },
  needsValue: (keys) => jobRules.needsValue?.(inputOf(keys) ?? []) ?? false,
};

/** Reads a plan from YAML or JSON. `${NAME}` stays as it is: a plan never reads the environment. */
export function readPlanFile(path: string): PlanSpec {
  return parseText(path, readTextFile(path, 'Give the path of a plan file.'), planSpecSchema, planRules).data;
}

/** Reads one step's input from JSON or YAML, by the rules of a plan file. */
export function parseStepInput(place: string, text: string): Record<string, Json> {
  const inStep = (rule: (keys: KeyPath) => boolean | undefined) => (keys: KeyPath) =>
    rule(['steps', 0, 'input', ...keys]) ?? false;
  const rules: ReadRules = {
    keepsSpelling: inStep((keys) => planRules.keepsSpelling?.(keys)),
    keepsNumber: inStep((keys) => planRules.keepsNumber?.(keys)),
    needsValue: inStep((keys) => planRules.needsValue?.(keys)),
  };
  return parseText(place, text, stepSpecSchema.shape.input.unwrap(), rules).data;
}

export function parsePlan(input: unknown): PlanSpec {
  const checked = checkSchema(planSpecSchema, input);
  if (checked.ok) return checked.data;
  throw refuse(checked.problems.map((problem) => (problem.path.length > 0 ? problem : { ...problem, path: ['plan'] })));
}
