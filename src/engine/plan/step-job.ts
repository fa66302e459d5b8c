import { parseJob } from '../../config/job-file.js';
import { badInput } from '../../domain/errors.js';
import { isRecord, type Json } from '../../domain/json.js';
import { type StepSpec, stepsNamedIn } from '../../domain/plan/spec.js';
import type { Job } from '../../domain/run/job.js';
import { hasTemplates } from './fill-in.js';

type Input = Record<string, Json>;

const jobKeys = ['title', 'params', 'select', 'once', 'expect', 'preview', 'pace'];

function split(input: Input, keys: readonly string[]): [Input, Input] {
  const entries = Object.entries(input);
  return [
    Object.fromEntries(entries.filter(([key]) => keys.includes(key))),
    Object.fromEntries(entries.filter(([key]) => !keys.includes(key))),
  ];
}

/** The job that a built-in tool's input stands for, unchecked; null for a tool that runs none. */
export function jobInputOf({ tool, input = {} }: StepSpec): Input | null {
  if (tool === 'bulk') return input;
  if (tool === 'query') {
    const [job, select] = split(input, ['title', 'params', 'expect', 'preview']);
    return { ...job, select };
  }
  if (tool !== 'send' && tool !== 'request') return null;
  const [job, action] = split(input, jobKeys);
  return { select: { one: true }, ...job, ...(tool in action ? action : { [tool]: action }) };
}

/** `runOf` gives the run of the step that `select.step` names. */
export function jobFrom(input: Input, onlyReads: boolean, runOf: (step: string) => string): Job {
  const { select, statement } = input;
  if (stepsNamedIn([select, statement].map((part) => isRecord(part) && part.sql)).length > 0) {
    throw badInput('sql: SQL is no template. Write :name in it, and give the value under `params`.');
  }
  if (!isRecord(select)) return parseJob(input, onlyReads);
  if (hasTemplates(select.where)) {
    throw badInput('select.where: a condition is no template. Write :name in it, and give the value under `params`.');
  }
  // A plan may come from an agent, and its steps run on any worker.
  if (select.file !== undefined)
    throw badInput('select.file: a plan names no path. Upload the file, and give `select.upload`.');
  const { step, ...rest } = select;
  if (step === undefined) return parseJob(input, onlyReads);
  if (typeof step !== 'string' || rest.run !== undefined)
    throw badInput('select.step: give the id of one earlier step.');
  return parseJob({ ...input, select: { ...rest, run: runOf(step) } }, onlyReads);
}
