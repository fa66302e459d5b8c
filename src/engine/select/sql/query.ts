import type { EngineContext, Resources } from '../../../actions/attempt.js';
import { toRow } from '../../../connectors/sql/driver.js';
import { type Column, fieldsNamed } from '../../../domain/column.js';
import { at, atAsync, badInput, Unselectable } from '../../../domain/errors.js';
import type { Definition, QuerySource } from '../../../domain/run/definition.js';
import { parameterValues } from '../../../domain/run/parameters.js';
import type { Queries } from '../../../domain/sql/queries.js';
import { type BoundQuery, Script } from '../../../domain/sql/script.js';
import { fieldOf, type Row } from '../../../domain/value.js';
import { spooled } from './spool.js';

type Given = Pick<Definition, 'job' | 'params'>;

export function scriptOf(source: string, { syntax }: Queries, { job, params }: Given): Script {
  const values = parameterValues(job, params);
  const untyped = Object.keys(values).filter((name) => typeof job.params?.[name] !== 'string');
  return new Script(source, syntax, values, untyped);
}

export function asking<T>(query: BoundQuery, ask: (query: BoundQuery) => Promise<T>): Promise<T> {
  return ask(query).catch((error: unknown) => Promise.reject(query.explain(error)));
}

function queryOf(queries: Queries, given: Given): BoundQuery {
  const script = scriptOf(given.job.select.sql ?? '', queries, given);
  return script.bind(script.query());
}

/** The source of a job with `select.sql`. */
export async function defineQuery({ connections }: Resources, given: Given): Promise<Definition['source']> {
  const { via = '', key = [] } = given.job.select;
  const { queries, source } = await atAsync('select.via', () => connections.queries(via));
  const columns = await atAsync('select.sql', async () => {
    const found = await asking(queryOf(queries, given), (query) => queries.columns(query));
    const twice = found.find(({ name }, index) => found.findIndex((other) => other.name === name) !== index);
    if (twice) throw badInput(`The query has two columns named ${JSON.stringify(twice.name)}. Rename one with AS.`);
    return found;
  });
  return { table: null, columns, key: at('select.key', () => fieldsNamed(key, columns, 'The query')), query: source };
}

export async function* queryPages(
  context: EngineContext,
  definition: Definition,
  source: QuerySource,
): AsyncGenerator<{ rows: Row[]; cursor: string }> {
  const { queries } = await context.connections.queries(source.connection, source.identity);
  const query = queryOf(queries, definition);
  const { columns, key } = definition.source;
  // A `*` follows its table, and the values come by position.
  if (namesOf(await asking(query, () => queries.columns(query))) !== namesOf(columns)) {
    throw new Unselectable(`The query no longer has the columns that it had: ${namesOf(columns)}.`);
  }
  for await (const page of spooled(context, queries, query)) {
    const rows = page.map((values) => toRow(columns, (index) => values[index] ?? null));
    if (rows.some((row) => key.some((field) => fieldOf(row, field) === null))) {
      throw new Unselectable(`The key (${key.join(', ')}) is null in a row of the query. Leave such rows out.`);
    }
    yield { rows, cursor: '' };
  }
}

export function namesOf(columns: readonly Column[]): string {
  return columns.map(({ name }) => name).join(', ');
}
