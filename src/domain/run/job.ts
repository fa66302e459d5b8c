import { z } from 'zod';
import { limits } from '../limits.js';
import { scalarSchema } from './correction.js';
import { fileOptionsSchema, strayFileOption } from './file-source.js';

const name = z.string().min(1);
const names = z.union([name, z.array(name).min(1)]);
const count = z.int().nonnegative();
export const tableName = z.string().regex(/^[^.]+\..+$/s, 'name a table as connection.table');
/** Maps a field of the other table to the item's field that must equal it. */
export const match = z.record(name, name).refine((fields) => Object.keys(fields).length > 0, 'name at least one field');

/** Each field with its value or template. */
export const newValues = z
  .record(name, z.union(scalarSchema.options, 'give text, a number, true, false or null; a template needs quotes'))
  .refine((fields) => Object.keys(fields).length > 0, 'name at least one field');

const selectSchema = z
  .strictObject({
    from: tableName.optional(),
    run: name.optional(),
    file: name.optional(),
    upload: name.optional(),
    /** A query in the dialect of the connection `via`. */
    sql: name.optional(),
    via: name.optional(),
    ...fileOptionsSchema.shape,
    /** A single item with no data, for one mail or one request. */
    one: z.literal(true).optional(),
    /** The items that the job's task lists itself. */
    own: z.literal(true).optional(),
    where: z.string().optional(),
    all: z.literal(true).optional(),
    key: names.optional(),
    with: z.record(name, z.strictObject({ from: tableName, match })).optional(),
    groupBy: names.optional(),
  })
  .superRefine((select, context) => {
    const complain = (message: string): void => context.addIssue({ code: 'custom', message });
    const sources = [select.from, select.run, select.file, select.upload, select.sql].filter(
      (source) => source !== undefined,
    );
    const stray = strayFileOption(select);
    if (select.one) {
      if (Object.keys(select).length > 1) complain('`one` stands alone');
    } else if (select.own) {
      if (Object.keys(select).some((key) => key !== 'own' && key !== 'where')) complain('`own` takes only a `where`');
    } else if (sources.length !== 1) complain('give one of `from`, `run`, `file`, `upload` and `sql`');
    else if ((select.sql === undefined) !== (select.via === undefined)) complain('`sql` and `via` go together');
    else if (select.sql !== undefined && !select.key) complain('give `key`: the columns that tell its rows apart');
    else if (stray) complain(`\`${stray}\` says how to read a file, and none is selected`);
    else if (select.where !== undefined && select.all) complain('give either `where` or `all: true`, not both');
    else if (select.from !== undefined && select.where === undefined && !select.all) {
      complain('give `where`, or `all: true` to select every row');
    }
  });

/** One UPDATE, DELETE or INSERT in the dialect of the connection `via`. It stands for a selection and an action. */
const statementSchema = z.strictObject({ via: name, sql: z.string(), cascade: z.boolean().optional() });
export type PastedStatement = z.infer<typeof statementSchema>;

/** All of a job but its action. `actions/job.ts` adds that. */
export const commonJobSchema = z.strictObject({
  title: z.string().max(200).optional(),
  params: z.record(name, scalarSchema).optional(),
  select: selectSchema.default({ own: true }),
  statement: statementSchema.optional(),
  once: z.string().min(1).optional(),
  expect: z.strictObject({ min: count.optional(), max: count.optional() }).optional(),
  preview: z.strictObject({ sum: z.array(name).optional() }).optional(),
  pace: z
    .strictObject({
      perSecond: z.number().positive().optional(),
      trial: z.int().positive().optional(),
      slice: z.int().positive().optional(),
      batch: z.int().positive().max(limits.itemsPerBatch).optional(),
      /** An upper bound, so a number past `limits.itemsAtOnce` is no error. */
      concurrency: z.int().positive().optional(),
    })
    .optional(),
});

/** Each action adds its name and its part of a job to this. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface ActionSpecs {}

export type Job = z.infer<typeof commonJobSchema> & Partial<ActionSpecs>;
/** A run's definition has a statement's action beside it, which is no part of what its author wrote. */
export function asWritten(job: Job): Job {
  return job.statement ? commonJobSchema.strip().parse(job) : job;
}

/** A job as it is written: one whose task has items of its own needs no `select`. */
export type JobInput = Omit<Job, 'select'> & Partial<Pick<Job, 'select'>>;
