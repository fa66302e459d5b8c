import type { Column } from '../../domain/column.js';
import { limits } from '../../domain/limits.js';
import { nextPageSize, type Queries, type Query, QueryError, timedOut } from '../../domain/sql/queries.js';
import { toText, type Value } from '../../domain/value.js';
import { refusedForNow } from '../sql/refused.js';
import { isServerError, toRefused } from './refusals.js';
import type { Session } from './session.js';
import { builtInKind, fromPrinted } from './values.js';

/** A date in the job's SQL means what it would in psql, so these are the database's own while it is evaluated. */
const prologue = `set transaction read only; savepoint holdpoint;
  set local timezone to default; set local datestyle to default; set local intervalstyle to default`;
/** A session's advisory locks would outlast the rollback. */
const epilogue = 'rollback to holdpoint; select pg_advisory_unlock_all()';

const typesSql = `
  select format_type(t.oid, given.modifier) as type, t.typtype = 'e' or t.typname = 'citext' as "isText"
  from unnest($1::oid[], $2::integer[]) with ordinality as given (id, modifier, place)
  join pg_type t on t.oid = given.id order by given.place`;

export class PostgresQueries implements Queries {
  readonly syntax = 'postgres';

  constructor(
    private readonly begin: () => Promise<Session>,
    /** Makes values print as they do everywhere else, whatever the query has set. */
    private readonly localSettings: string,
    private readonly timeoutMs: number,
  ) {}

  columns(query: Query): Promise<Column[]> {
    return this.inSession(async (session) => {
      const { fields } = await this.ask(session, 'select * from (', query, '\n) as query limit 0');
      const types = await session.catalogue<{ type: string; isText: boolean }>(typesSql, [
        fields.map(({ dataTypeID }) => dataTypeID),
        fields.map(({ dataTypeModifier }) => dataTypeModifier),
      ]);
      return fields.map(({ name, dataTypeID }, index) => {
        const { type = '', isText = false } = types[index] ?? {};
        const kind = builtInKind(dataTypeID) ?? (isText ? 'text' : 'other');
        return { name, kind, type, nullable: true, generated: false };
      });
    });
  }

  async check(statement: Query): Promise<void> {
    await this.inSession((session) => this.ask(session, 'explain (analyze false) ', statement));
  }

  /** The server works all rows out first, and keeps them, so that they are printed under our settings. */
  async *rows(query: Query, signal: AbortSignal): AsyncGenerator<Value[][]> {
    const session = await this.begin();
    const stop = (): void => session.abandon(refusedForNow('The query was stopped.'));
    signal.addEventListener('abort', stop);
    try {
      signal.throwIfAborted();
      await session.run({ sql: prologue, parameters: [] });
      const declare = 'declare holdpoint_rows scroll cursor for with "holdpoint rows" as materialized (select * from (';
      const rest = `\n) as query limit ${limits.itemsPerRun + 1}) select * from "holdpoint rows"`;
      await this.ask(session, declare, query, rest);
      await this.ask(session, 'move forward all in holdpoint_rows');
      await session.run({ sql: `move absolute 0 in holdpoint_rows; ${this.localSettings}`, parameters: [] });
      for (let count = 20; ; ) {
        const { rows, fields } = await this.ask(session, `fetch ${count} from holdpoint_rows`);
        if (rows.length === 0) return;
        yield rows.map((cells) => cells.map((cell, index) => fromPrinted(cell, fields[index]?.dataTypeID ?? 0)));
        const bytes = rows.flat().reduce((sum, cell) => sum + (cell?.length ?? 0), 0);
        count = nextPageSize(rows.length, bytes);
      }
    } finally {
      signal.removeEventListener('abort', stop);
      await end(session);
    }
  }

  private async inSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.begin();
    try {
      await session.run({ sql: prologue, parameters: [] });
      return await work(session);
    } finally {
      await end(session);
    }
  }

  private async ask(session: Session, before: string, query?: Query, after = ''): ReturnType<Session['runOne']> {
    const sql = `${before}${query?.sql ?? ''}${after}`;
    const parameters = query?.parameters.map((value) => (value === null ? null : toText(value))) ?? [];
    return session.runOne(sql, parameters).catch((error: unknown) => {
      const refused = toRefused(error);
      if (isServerError(error) && error.code === '57014') throw timedOut(this.timeoutMs);
      if (!isServerError(error) || refused.refusal.temporary) throw refused;
      // The server counts characters from 1.
      const offset = error.position ? [...sql].slice(0, Number(error.position) - 1).join('').length : undefined;
      const hint = error.hint ? `. ${error.hint}` : '';
      const parameter = error.code === '42P18' ? Number(/\$(\d+)/.exec(error.message)?.[1]) || undefined : undefined;
      const place = { offset: offset && offset - before.length, parameter };
      throw new QueryError(`PostgreSQL: ${error.message}${hint}`, place);
    });
  }
}

async function end(session: Session): Promise<void> {
  await session.run({ sql: epilogue, parameters: [] }).catch((error: unknown) => session.abandon(error));
  await session.rollback();
}
