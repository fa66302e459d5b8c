import { jobSchemas } from '../actions/job.js';
import type { Job } from '../domain/run/job.js';
import { parseText } from './document/parse.js';
import type { KeyPath } from './document/problem.js';
import { parseData } from './document/schema-check.js';
import { readTextFile } from './document/text-file.js';
import type { ReadRules } from './document/tree-reader.js';

export { jobSchemas };

export const jobRules: Required<ReadRules> = {
  keepsSpelling: (keys) => isNewValue(keys) || ['params', 'send', 'request', 'task'].includes(String(keys[0])),
  keepsNumber: (keys) =>
    (keys[0] === 'request' && keys[1] === 'json') || (isNewValue(keys) && /[.[]/.test(String(keys[2]))),
  needsValue: isNewValue,
};

/** Reads a job from YAML or JSON. `${NAME}` stays as it is: a job never reads the environment. */
export function readJobFile(path: string): Job {
  const text = readTextFile(path, 'Give the path of a job file.');
  return parseText(path, text, jobSchemas().job, jobRules).data;
}

export function parseJob(input: unknown, isQuery = false): Job {
  return parseData('job', jobSchemas()[isQuery ? 'query' : 'job'], input);
}

function isNewValue(keys: KeyPath): boolean {
  return keys.length === 3 && ['update.set', 'insert.values', 'insert.set'].includes(keys.slice(0, 2).join('.'));
}
