import { jobSchemas } from '../actions/job.js';
import { badInput } from '../domain/errors.js';
import type { Job, JobInput } from '../domain/run/job.js';
import { parseText } from './document/parse.js';
import type { KeyPath } from './document/problem.js';
import { parseData } from './document/schema-check.js';
import { readExactText, readTextFile } from './document/text-file.js';
import type { ReadRules } from './document/tree-reader.js';

export { jobSchemas };

export interface StatementOptions {
  /** For a `.sql` file: the connection to run it on. */
  via?: string;
  /** For a DELETE in a `.sql` file: also delete the rows that refer to its rows. */
  cascade?: boolean;
}

export const jobRules: Required<ReadRules> = {
  keepsSpelling: (keys) => isNewValue(keys) || ['params', 'send', 'request', 'task'].includes(String(keys[0])),
  keepsNumber: (keys) =>
    (keys[0] === 'request' && keys[1] === 'json') || (isNewValue(keys) && /[.[]/.test(String(keys[2])) && 'ifPath'),
  needsValue: isNewValue,
};

/** Reads a job from YAML or JSON. `${NAME}` stays as it is: a job never reads the environment. */
export function readJobFile(path: string): Job {
  if (/\.sql$/i.test(path)) throw badInput(`${path} holds SQL. Say where to run it: --via CONNECTION.`);
  const text = readTextFile(path, 'Give the path of a job file.');
  return parseText(path, text, jobSchemas().job, jobRules).data;
}

/** The job that `run` is given. The path of a `.sql` file needs `via`, and nothing else takes it. */
export function jobGiven(jobOrFile: JobInput | string, { via, cascade }: StatementOptions): Job {
  if (via !== undefined && typeof jobOrFile === 'string' && !/\.(ya?ml|json)$/i.test(jobOrFile)) {
    // A line end inside a literal is data, so it stays as it is.
    const sql = readExactText(jobOrFile, 'Give the path of a file with one SQL statement.');
    return parseJob({ statement: { via, sql, ...(cascade && { cascade }) } });
  }
  const job = typeof jobOrFile === 'string' ? readJobFile(jobOrFile) : parseJob(jobOrFile);
  if (via !== undefined || cascade) throw badInput('--via and --cascade go with a .sql file. A job says both itself.');
  return job;
}

export function parseJob(input: unknown, isQuery = false): Job {
  return parseData('job', jobSchemas()[isQuery ? 'query' : 'job'], input);
}

function isNewValue(keys: KeyPath): boolean {
  return keys.length === 3 && ['update.set', 'insert.values', 'insert.set'].includes(keys.slice(0, 2).join('.'));
}
