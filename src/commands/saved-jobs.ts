import { HoldpointError } from '../domain/errors.js';
import type { RunView } from '../domain/report/views.js';
import { parameterNames } from '../domain/run/parameters.js';
import type { Scalar } from '../domain/value.js';
import type { Context } from './context.js';
import type { RunOptions } from './run.js';

export interface SavedJob {
  name: string;
  title: string;
  /** One without a `default` must be given. */
  params: { name: string; default?: Scalar }[];
  reversible: boolean;
  /** Why its file cannot be read. */
  problem: string | null;
}

export async function listSavedJobs(context: Context): Promise<SavedJob[]> {
  const { readJobFile } = await import('../config/job-file.js');
  const jobs = [...context.config().jobs].map(async ([name, file]) => {
    try {
      const job = readJobFile(file);
      const params = parameterNames(job).map((param) => ({ name: param, default: job.params?.[param] }));
      const task = job.task && (await (await context.resources()).tasks?.named(job.task.name));
      const reversible = task ? task.reach !== 'irreversible' : job.update !== undefined;
      return { name, title: job.title ?? name, params, reversible, problem: null };
    } catch (error) {
      if (!(error instanceof HoldpointError)) throw error;
      return { name, title: name, params: [], reversible: false, problem: error.message };
    }
  });
  return Promise.all(jobs);
}

export async function runSavedJob(context: Context, name: string, options: RunOptions): Promise<RunView> {
  const { jobs } = context.config();
  const file = jobs.get(name);
  if (file === undefined) {
    const known = [...jobs.keys()].join(', ') || 'none';
    throw new HoldpointError('not_found', `There is no saved job ${JSON.stringify(name)}. The config names ${known}.`);
  }
  return (await import('./run.js')).runJob(context, file, options);
}
