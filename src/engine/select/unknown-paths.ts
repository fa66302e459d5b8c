import type { Attempt } from '../../actions/attempt.js';
import { templateShape } from '../../actions/rules.js';
import { parseCondition, pathsOf } from '../../domain/condition/index.js';
import { destinationOf } from '../../domain/json-path/destination.js';
import type { Path } from '../../domain/json-path/path.js';
import { PathSurvey } from '../../domain/json-path/survey.js';
import { type Definition, sourceColumns } from '../../domain/run/definition.js';
import { flatten, originalRow } from '../../domain/run/frozen.js';
import { number } from '../../domain/words.js';
import { actionTemplates, compiled } from './file/templates.js';
import { readSource } from './source.js';

const mostRows = 10_000;

export async function pathWarnings(attempt: Attempt, definition: Definition): Promise<string[]> {
  return [
    ...(await unknownPaths(attempt, definition, pathsReadBy(definition), true)),
    ...(await mistypedKeys(attempt, definition)),
  ];
}

/** To add a key is common, so only one that is spelled almost like another is worth a warning. */
async function mistypedKeys({ reader, pageSize }: Attempt, { job, target }: Definition): Promise<string[]> {
  if (!target?.pathFields) return [];
  const survey = new PathSurvey(
    Object.keys(job.update?.set ?? {}).map((name) => destinationOf(name, target.table.columns, '')),
  );
  for (const { frozen } of await reader.items.page({ limit: pageSize })) survey.see(originalRow(frozen));
  return survey
    .missing()
    .flatMap(({ path, advice }) => (advice ? `The job sets ${path}, which the first rows lack.${advice}` : []));
}

function pathsReadBy(definition: Definition): Path[] {
  const { job, params } = definition;
  const { where } = job.select;
  const shape = templateShape(definition);
  return [
    ...(where === undefined ? [] : pathsOf(parseCondition(where, sourceColumns(definition), params))),
    ...actionTemplates(job).flatMap((template) => compiled(template, shape)?.paths ?? []),
  ];
}

/**
 * JSON has no schema to refuse a mistyped path, which then just reads as null. So this warns of each path that no row
 * has, among the run's first items or else, with `readsSource`, the source's first rows.
 */
export async function unknownPaths(
  attempt: Attempt,
  definition: Definition,
  paths: Path[],
  readsSource: boolean,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const survey = new PathSurvey(paths);
  let read = 0;
  for await (const items of attempt.reader.items.pages(attempt.pageSize)) {
    for (const { frozen } of items) for (const member of frozen.items ?? [frozen]) survey.see(flatten(member));
    read += items.length;
    if (survey.foundAll || read >= mostRows) break;
  }
  // A task's own list is not asked for a second time.
  if (readsSource && !survey.foundAll && read < mostRows && !definition.job.select.own) {
    read = 0;
    for await (const { rows } of readSource(attempt.context, definition, null, null)) {
      for (const frozen of rows) survey.see(flatten(frozen));
      read += rows.length;
      await attempt.context.heartbeat();
      if (survey.foundAll || read >= mostRows) break;
    }
  }
  const noun = readsSource ? 'row' : 'item';
  const rows = read >= mostRows ? `None of the first ${number(read)} ${noun}s` : `No ${noun}`;
  return survey.missing().map(({ path, advice }) => `${rows} has ${path}, so it reads as null.${advice}`);
}
