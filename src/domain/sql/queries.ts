import type { Column } from '../column.js';
import { HoldpointError } from '../errors.js';
import type { Value } from '../value.js';

/** Under `mysql`, a backslash escapes and "…" is text, as in the server's default mode. */
export type Syntax = 'sqlite' | 'postgres' | 'mysql';

/** SQL with a job's own text in it. Its placeholders are `$1` on PostgreSQL, and otherwise `?`. */
export interface Query {
  sql: string;
  parameters: Value[];
  /** It works out a write's rows and values, so what would fail the write must fail it too. */
  standsForWrite?: boolean;
}

/**
 * Runs the SQL that jobs bring: one statement at a time, where it cannot write, and with nothing left in the session.
 * Methods throw a `QueryError` for a fault of the SQL, a time-out included.
 */
export interface Queries {
  readonly syntax: Syntax;
  /** What a SELECT would give. It fetches no row. */
  columns(query: Query): Promise<Column[]>;
  /**
   * The rows of one execution, in pages of a few megabytes at most, each under the connection's time-out. The caller
   * takes them as fast as they come. `signal` ends a wait for a page with an error.
   */
  rows(query: Query, signal: AbortSignal): AsyncIterable<Value[][]>;
  /** Offered where the database can check an UPDATE, DELETE or INSERT without running it. */
  check?(statement: Query): Promise<void>;
}

/**
 * The database's own complaint. It is about the text at `offset` in the query, a name such as `o.city`, or the type of
 * a parameter, counted from 1.
 */
export class QueryError extends HoldpointError {
  constructor(
    message: string,
    readonly place: { offset?: number; name?: string; parameter?: number } = {},
  ) {
    super('bad_input', message);
  }
}

export function timedOut(timeoutMs: number): QueryError {
  return new QueryError(
    `The query was stopped after ${timeoutMs / 1000} s. Narrow it, or raise the connection's statementTimeout`,
  );
}

/** How many rows to fetch next, given the size of the last page. */
export function nextPageSize(rows: number, bytes: number): number {
  return Math.max(4, Math.min(2000, Math.floor((2_000_000 * rows) / Math.max(1, bytes))));
}
