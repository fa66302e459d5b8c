import type { Json } from '../domain/json.js';
import { type PlanSpec, planSpecSchema, stepSpecSchema } from '../domain/plan/spec.js';
import { parseText } from './document/parse.js';
import type { KeyPath } from './document/problem.js';
import { parseData } from './document/schema-check.js';
import { readTextFile } from './document/text-file.js';
import type { ReadRules } from './document/tree-reader.js';
import { jobRules } from './job-file.js';

/** A step's input is read as a job's parts are, so that a postcode keeps its leading zero there too. */
const inputRules: Required<ReadRules> = {
  keepsSpelling: (keys) => !['expect', 'pace', 'select'].includes(String(keys[0])),
  keepsNumber: (keys) => keys[0] === 'json' || jobRules.keepsNumber(keys),
  needsValue: jobRules.needsValue,
};

const isInput = (keys: KeyPath): boolean => keys[0] === 'steps' && keys[2] === 'input';

const planRules: ReadRules = {
  keepsSpelling: (keys) => (isInput(keys) ? inputRules.keepsSpelling(keys.slice(3)) : keys[0] === 'checks'),
  keepsNumber: (keys) => isInput(keys) && inputRules.keepsNumber(keys.slice(3)),
  needsValue: (keys) => isInput(keys) && inputRules.needsValue(keys.slice(3)),
};

/** Reads a plan from YAML or JSON. `${NAME}` stays as it is: a plan never reads the environment. */
export function readPlanFile(path: string): PlanSpec {
  return parseText(path, readTextFile(path, 'Give the path of a plan file.'), planSpecSchema, planRules).data;
}

/** Reads one step's input from JSON or YAML, by the rules of a plan file. */
export function parseStepInput(place: string, text: string): Record<string, Json> {
  return parseText(place, text, stepSpecSchema.shape.input.unwrap(), inputRules).data;
}

export function parsePlan(input: unknown): PlanSpec {
  return parseData('plan', planSpecSchema, input);
}
