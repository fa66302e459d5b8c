import type { Pool, PoolClient } from 'pg';
import type { Row } from '../../../domain/value.js';
import { type Description, type Driver, defaultLockTimeoutMs, type Selection, type Transaction } from '../driver.js';
import { connectionRefused, databaseClosed } from '../refused.js';
import { describeTable, listTables } from './describe.js';
import { toRefused } from './refusals.js';
import { Session } from './session.js';

export interface PostgresSettings {
  type: 'postgres';
  url: string;
  lockTimeoutMs?: number;
  statementTimeoutMs?: number;
  /** How long an open transaction may sit idle before the server ends it, so that a frozen worker loses its locks. */
  idleTimeoutMs?: number;
}

const mostConnections = 10;
const connectTimeoutMs = 10_000;
/** How much longer than the statement time-out we wait for a server that has gone silent. */
const silenceMarginMs = 5000;
/** An unescaped "/" or "#" in a password would move part of it into names that error messages show. */
const wellFormedUrl = /^(postgres(ql)?:\/\/[^/?#]*|socket:(\/\/[^/?#]*)?)(\/[^@?#]*)?(\?[^#=@]*(=[^#]*)?)?$/i;

export class PostgresDriver implements Driver {
  readonly dialect = 'postgres';
  readonly mostAtOnce = mostConnections;
  private readonly settings: Required<PostgresSettings>;
  private readonly configured = new WeakSet<PoolClient>();
  private readonly sessions = new Set<Session>();
  private pool: Promise<Pool> | undefined;
  private closed = false;

  constructor(settings: PostgresSettings) {
    const { lockTimeoutMs = defaultLockTimeoutMs, statementTimeoutMs = 30_000, idleTimeoutMs = 10_000 } = settings;
    this.settings = { ...settings, lockTimeoutMs, statementTimeoutMs, idleTimeoutMs };
  }

  describe(name: string): Promise<Description> {
    return this.read((session) => describeTable(session, name));
  }

  tableNames(): Promise<string[]> {
    return this.read(async (session) => (await listTables(session, null)).map((table) => table.spellings[0]));
  }

  select(selection: Selection): Promise<Row[]> {
    return this.read((session) => session.select(selection));
  }

  begin(): Promise<Transaction> {
    return this.connect(true);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    for (const session of this.sessions) session.abandon(databaseClosed());
    await (await this.pool)?.end();
  }

  private async read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.connect();
    return work(session).finally(() => session.release());
  }

  private async connect(inTransaction = false): Promise<Session> {
    const client = await this.checkOut();
    const session: Session = new Session(client, () => this.sessions.delete(session));
    this.sessions.add(session);
    try {
      if (this.closed) throw databaseClosed();
      if (!this.configured.has(client)) await session.run({ sql: sessionSetup(this.settings), parameters: [] });
      this.configured.add(client);
      if (inTransaction) await session.begin();
      return session;
    } catch (error) {
      session.abandon(error);
      throw error;
    }
  }

  private async checkOut(): Promise<PoolClient> {
    if (this.closed) throw databaseClosed();
    if (!wellFormedUrl.test(this.settings.url)) {
      throw connectionRefused(
        'The URL must read postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.',
      );
    }
    this.pool ??= createPool(this.settings);
    const pool = await this.pool;
    try {
      return await pool.connect();
    } catch (error) {
      throw toRefused(error);
    }
  }
}

async function createPool({ url, statementTimeoutMs }: Required<PostgresSettings>): Promise<Pool> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'holdpoint',
    connectionTimeoutMillis: connectTimeoutMs,
    query_timeout: statementTimeoutMs > 0 ? statementTimeoutMs + silenceMarginMs : undefined,
    max: mostConnections,
    keepAlive: true,
    pipeline: true,
    // Bounds the prepared statements that a connection gathers.
    maxLifetimeSeconds: 600,
    allowExitOnIdle: true,
  });
  // The pool drops a connection that dies, but an error event with no listener would end the process.
  const ignore = (): void => {};
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  return pool;
}

/** SET outranks the defaults of the server, the database, the role and the URL, so values always print alike. */
function sessionSetup({ lockTimeoutMs, statementTimeoutMs, idleTimeoutMs }: Required<PostgresSettings>): string {
  return `
    set client_encoding = 'UTF8';
    set timezone = 'UTC';
    set datestyle = 'ISO, YMD';
    set intervalstyle = 'postgres';
    set extra_float_digits = 3;
    set bytea_output = 'hex';
    set array_nulls = on;
    set xmloption = content;
    set standard_conforming_strings = on;
    set default_transaction_isolation = 'read committed';
    set default_transaction_deferrable = off;
    set lock_timeout = ${Math.max(1, Math.ceil(lockTimeoutMs))};
    set statement_timeout = ${Math.ceil(statementTimeoutMs)};
    set idle_in_transaction_session_timeout = ${Math.ceil(idleTimeoutMs)};
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;
}
