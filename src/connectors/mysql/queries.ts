import type { FieldPacket, PrepareStatementInfo } from 'mysql2';
import type { Column } from '../../domain/column.js';
import { isBytes } from '../../domain/condition/order.js';
import { limits } from '../../domain/limits.js';
import { type Queries, type Query, QueryError, timedOut } from '../../domain/sql/queries.js';
import { toText, type Value } from '../../domain/value.js';
import { refusedForNow } from '../sql/refused.js';
import type { Cells, Link } from './link.js';
import { bytesSql, textSql } from './literals.js';
import { numberOf } from './numbers.js';
import type { Pool } from './pool.js';
import { fetchSql, fromCell } from './read.js';
import { isServerError, isTimeout, toRefused } from './refusals.js';
import { setUpForQuery } from './server.js';
import { kindOf, resultType, typeOf } from './types.js';

const syntaxError = 1064;
/** A result that was cut short: a recursion, a `group_concat`, a text beyond `max_allowed_packet`. */
const cutShort = [1260, 1301, 1931];
/** Values that could not be converted or computed. They only warn a SELECT, but fail a write in strict mode. */
const badValues = [1264, 1265, 1292, 1365, 1366, 1411, 1441, 1916, 1917, 1918];

/** Each query gets a connection of its own, with the server's own modes and time zone. What it sets or locks ends with that. */
export class MysqlQueries implements Queries {
  readonly syntax = 'mysql';

  constructor(private readonly pool: Pool) {}

  async columns(query: Query): Promise<Column[]> {
    const link = await this.connect();
    try {
      return await describe(link, query);
    } catch (error) {
      throw this.complaint(error, query);
    } finally {
      link.drop(queryOver());
    }
  }

  async *rows(query: Query, signal: AbortSignal): AsyncGenerator<Value[][]> {
    const link = await this.connect();
    const stop = (): void => link.drop(queryOver());
    signal.addEventListener('abort', stop);
    let isRunning = false;
    try {
      signal.throwIfAborted();
      const types = (await describe(link, query)).map(typeOf);
      const list = types.map((type, index) => fetchSql(`c${index}`, type)).join(', ');
      // MariaDB keeps the order of a WITH only under a limit. The query may have one already.
      const limit = link.isMariadb ? `limit ${limits.itemsPerRun + 1}` : '';
      await prepare(link, query, types.length, list, limit).catch((error: unknown) => {
        if (!isServerError(error) || error.errno !== syntaxError) throw error;
        return prepare(link, query, types.length, list);
      });
      isRunning = true;
      for await (const page of link.pages(executeSql(query))) {
        yield page.map((cells: Cells) => types.map((type, index) => fromCell(cells[index] ?? null, type)));
      }
      isRunning = false;
      await checkWarnings(link, query);
    } catch (error) {
      isRunning &&= !isServerError(error);
      throw this.complaint(error, query);
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
      if (isRunning) await this.kill(link);
    }
  }

  private async connect(): Promise<Link> {
    let link: Link | undefined;
    try {
      link = await this.pool.connect();
      await setUpForQuery(link, this.pool.timeouts);
      return link;
    } catch (error) {
      link?.drop(error);
      throw toRefused(error);
    }
  }

  /** The server would notice only with its next row that nobody listens. If this fails, the time-out ends the query. */
  private async kill({ connection }: Link): Promise<void> {
    const link = await this.pool.connect().catch(() => null);
    await link?.run(`kill ${connection.threadId}`).catch(() => {});
    link?.drop(queryOver());
  }

  private complaint(error: unknown, { sql }: Query): unknown {
    if (error instanceof QueryError) return error;
    if (isTimeout(error)) return timedOut(this.pool.timeouts.statementTimeoutMs);
    const refused = toRefused(error);
    if (!isServerError(error) || refused.refusal.temporary) return refused;
    const [, near, line] = /near '(.*)' at line (\d+)$/s.exec(error.message) ?? [];
    if (near === undefined) {
      const name = /(?:column|table|function) '?([^' ]+)/i.exec(error.message)?.[1];
      return new QueryError(`MySQL: ${error.message}`, { name });
    }
    // The server quotes the rest of the statement, up to 80 characters of it.
    const lineStart = sql.split('\n', Number(line) - 1).join('\n').length;
    const offset = sql.trimEnd().endsWith(near)
      ? sql.trimEnd().length - near.length
      : sql.indexOf(near.replace(/\.{3}$/, ''), lineStart);
    return new QueryError('MySQL: syntax error', offset < 0 ? {} : { offset });
  }
}

function queryOver(): Error {
  return refusedForNow('The query was stopped.');
}

/**
 * The server first reads the query by itself, so it is one statement and its brackets are closed, whatever the modes make
 * of its quotes. It runs only inside a WITH, where nothing but a SELECT without INTO can stand.
 */
async function describe(link: Link, query: Query): Promise<Column[]> {
  const { columns } = await link.answerTo<PrepareStatementInfo & { columns: FieldPacket[] }>((done) =>
    link.connection.prepare(query.sql, done),
  );
  if (columns.length === 0) throw new QueryError('Give a SELECT without INTO: a query only reads');
  await prepare(link, query, columns.length, '*', '', 'limit 0');
  // The server then names each column's own collation.
  await link.run('set character_set_results = null');
  const fields = await link.answerTo<FieldPacket[]>((done) =>
    link.connection.query(executeSql(query), (error, _, found) => done(error, found)),
  );
  await link.run('set character_set_results = utf8mb4');
  const collations = await link.texts(`select id, collation_name from information_schema.collations
    where id in (${fields.map(({ characterSet = 0 }) => characterSet)})`);
  return fields.map((field, index) => {
    const type = resultType(field, collations.find(([id]) => Number(id) === field.characterSet)?.[1]);
    return { name: columns[index]?.name ?? '', kind: kindOf(type), type, nullable: true, generated: false };
  });
}

async function prepare(link: Link, query: Query, width: number, list: string, inner = '', outer = ''): Promise<void> {
  const names = Array.from({ length: width }, (_, index) => `c${index}`);
  const sql = `with holdpoint_rows (${names}) as (${query.sql}\n${inner}) select ${list} from holdpoint_rows ${outer}`;
  const variables = query.parameters.map((value, index) => `, @p${index} = ${parameterSql(value)}`);
  await link.run(`set @query = ${textSql(sql)}${variables.join('')}`);
  await link.run('prepare holdpoint_query from @query');
}

function executeSql({ parameters }: Query): string {
  return `execute holdpoint_query ${parameters.length > 0 ? 'using' : ''} ${parameters.map((_, index) => `@p${index}`)}`;
}

function parameterSql(value: Value): string {
  if (value === null) return 'null';
  if (isBytes(value)) return bytesSql(value.bytes);
  return (typeof value === 'string' ? null : numberOf(value)?.toFixed()) ?? textSql(toText(value));
}

async function checkWarnings(link: Link, { standsForWrite }: Query): Promise<void> {
  const warnings = await link.texts('show warnings');
  const [[modes = ''] = []] = await link.texts('select @@sql_mode');
  const barred = standsForWrite && modes.includes('STRICT_') ? [...cutShort, ...badValues] : cutShort;
  const matters = ([level, code, text = '']: (string | undefined)[]): boolean => {
    // In a temporary table, MySQL turns a date that its mode bars into the zero date.
    const date = /^Incorrect date\w* value: '(.*)' for column/.exec(text)?.[1];
    return date === undefined ? level !== 'Note' && barred.includes(Number(code)) : /[1-9]/.test(date);
  };
  const [, , message] = warnings.find(matters) ?? [];
  if (message) throw new QueryError(`MySQL: ${message}`);
}
