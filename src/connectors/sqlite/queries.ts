import type { Column } from '../../domain/column.js';
import { limits } from '../../domain/limits.js';
import { nextPageSize, type Queries, type Query, QueryError } from '../../domain/sql/queries.js';
import type { Value } from '../../domain/value.js';
import { kindOf } from './describe.js';
import type { SqliteFile } from './file.js';
import { QueryProcess } from './query-process.js';
import { toRefused } from './refusals.js';
import { type Cell, fromHexCell, toCell, withHexText } from './values.js';

const untyped: Column = { name: 'parameter', kind: 'any', type: '', nullable: true, generated: false };
const namedInMessage =
  /^(?:no such [\w ]+: "?|ambiguous column name: |.* has no column named |.* function |misuse of aggregate: )([^"(]+)/;

export class SqliteQueries implements Queries {
  readonly syntax = 'sqlite';

  constructor(
    private readonly read: <T>(work: (file: SqliteFile) => T) => Promise<T>,
    private readonly lockTimeoutMs: number,
    private readonly timeoutMs: number,
  ) {}

  columns({ sql }: Query): Promise<Column[]> {
    return this.read((file) => {
      // A PRAGMA acts as soon as it is compiled, which it cannot be inside a query.
      compile(file, 'select * from (', sql, '\n)');
      return compile(file, '', sql).map(({ name, type }) => ({
        ...untyped,
        name,
        type: type ?? '',
        kind: kindOf(type ?? ''),
      }));
    });
  }

  async check({ sql }: Query): Promise<void> {
    await this.read((file) => compile(file, 'explain ', sql));
  }

  async *rows(query: Query, signal: AbortSignal): AsyncGenerator<Value[][]> {
    const names = (await this.columns(query)).map((_, index) => `c${index}`);
    const [path, encoding] = await this.read((file) => [file.path, file.encoding] as const);
    // `withHexText` names a value three times, and it must be computed once.
    const sql = `with "holdpoint rows" (${names}) as materialized
      (select * from (${query.sql}\n) limit ${limits.itemsPerRun + 1})
      select ${names.map(withHexText)} from "holdpoint rows"`;
    const parameters = query.parameters.map((value) => toCell(value, untyped));
    signal.throwIfAborted();
    const running = new QueryProcess({ path, lockTimeoutMs: this.lockTimeoutMs, sql, parameters });
    signal.addEventListener('abort', running.stop);
    try {
      for (let count = 20; ; ) {
        const rows = await running.fetch(count, this.timeoutMs);
        if (rows.length === 0) return;
        yield rows.map((cells) => cells.map((cell) => fromHexCell(cell, encoding)));
        const bytes = rows.flat().reduce((sum: number, cell) => sum + sizeOf(cell), 0);
        count = nextPageSize(rows.length, bytes);
      }
    } catch (error) {
      throw isFaultOfSql(error) ? new QueryError(`SQLite: ${error.message}`) : toRefused(error, path);
    } finally {
      signal.removeEventListener('abort', running.stop);
      await running.stop();
    }
  }
}

function sizeOf(cell: Cell): number {
  return typeof cell === 'string' || Buffer.isBuffer(cell) ? cell.length : 8;
}

function isFaultOfSql(error: unknown): error is Error {
  if (!(error instanceof Error)) return false;
  return 'code' in error ? /^SQLITE_(ERROR|MISMATCH|TOOBIG)/.test(String(error.code)) : error instanceof RangeError;
}

function compile(file: SqliteFile, before: string, sql: string, after = ''): ReturnType<SqliteFile['columnsOf']> {
  try {
    return file.columnsOf(`${before}${sql}${after}`);
  } catch (error) {
    if (!isFaultOfSql(error)) throw error;
    const failsAlike = (length: number): boolean => {
      try {
        file.columnsOf(`${before}${sql.slice(0, length)}`);
        return false;
      } catch (other) {
        return other instanceof Error && other.message === error.message;
      }
    };
    throw new QueryError(`SQLite: ${error.message}`, placeOf(error.message, sql, failsAlike));
  }
}

/** The library does not pass SQLite's offset on. A syntax error lies where the shortest text that has it ends. */
function placeOf(message: string, sql: string, failsAlike: (length: number) => boolean): QueryError['place'] {
  const near = /^(?:near|unrecognized token:) "(.+)"/s.exec(message)?.[1];
  if (near === undefined) {
    return message === 'incomplete input' ? { offset: sql.length } : { name: namedInMessage.exec(message)?.[1] };
  }
  const offsets: number[] = [];
  for (let at = sql.indexOf(near); at >= 0; at = sql.indexOf(near, at + 1)) offsets.push(at);
  let [low, high] = [0, offsets.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (failsAlike((offsets[middle] ?? 0) + near.length)) high = middle;
    else low = middle + 1;
  }
  return { offset: offsets[low] ?? sql.length };
}
