import type { EngineContext, Resources } from '../../../actions/attempt.js';
import { badInput, Unselectable } from '../../../domain/errors.js';
import type { Definition } from '../../../domain/run/definition.js';
import type { Frozen } from '../../../domain/run/frozen.js';
import type { Job, PastedStatement } from '../../../domain/run/job.js';
import type { Queries } from '../../../domain/sql/queries.js';
import type { BoundQuery } from '../../../domain/sql/script.js';
import { readStatement } from '../../../domain/sql/statement.js';
import type { Row } from '../../../domain/value.js';
import { translateInsertion } from './insertion.js';
import { translateModification } from './modification.js';
import { asking, namesOf, scriptOf } from './query.js';
import { spooled } from './spool.js';
import type { Translation } from './translator.js';

type Given = Pick<Definition, 'job' | 'params'>;

async function translate(
  resources: Resources,
  queries: Queries,
  given: Given,
  { sql, via, cascade }: PastedStatement,
): Promise<Omit<Translation, 'query'> & { query: BoundQuery }> {
  const script = scriptOf(sql, queries, given);
  const statement = readStatement(script);
  if (cascade && statement.verb !== 'delete') throw badInput('cascade goes only with a DELETE.');
  // A SELECT would take some things that the statement does not, such as text for a number.
  await asking(script.bind(statement.tokens), async (whole) => queries.check?.(whole));
  const pasted = { resources, via, queries, script };
  const translation = await (statement.verb === 'insert'
    ? translateInsertion(pasted, statement)
    : translateModification(pasted, statement, cascade));
  const query = { ...script.bind(translation.query), standsForWrite: true };
  await asking(query, () => queries.columns(query));
  return { ...translation, query };
}

/** The source of a pasted statement, and its job with the action that it amounts to. */
export async function defineStatement(
  resources: Resources,
  given: Given,
  statement: PastedStatement,
): Promise<{ job: Job; source: Definition['source'] }> {
  const { queries, source: connection } = await resources.connections.queries(statement.via);
  const { action, source, traits } = await translate(resources, queries, given, statement);
  return { job: { ...given.job, ...action }, source: { ...source, query: { ...connection, ...traits } } };
}

export async function* statementPages(
  context: EngineContext,
  definition: Definition,
  statement: PastedStatement,
): AsyncGenerator<{ rows: Row[]; more: Frozen[]; cursor: string }> {
  const { queries } = await context.connections.queries(statement.via, definition.source.query?.identity);
  const { query, source, toItem } = await translate(context, queries, definition, statement);
  if (namesOf(source.columns) !== namesOf(definition.source.columns)) {
    throw new Unselectable(`The table no longer has the columns that it had: ${namesOf(definition.source.columns)}.`);
  }
  for await (const page of spooled(context, queries, query)) {
    const items = page.flatMap((values) => toItem(values) ?? []);
    yield { rows: items.map(({ row }) => row), more: items, cursor: '' };
  }
}
