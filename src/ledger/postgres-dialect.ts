import { type Dialect, PostgresDialect, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { HoldpointError, messageOf } from '../domain/errors.js';

// A frozen process loses its lock on a run sooner than anyone gives up waiting for it. Every query of ours has an index to
// go by, and the planner is told so, because its statistics know nothing of a run that began a moment ago.
const sessionSettings = `set search_path = holdpoint; set idle_in_transaction_session_timeout = '10s';
  set lock_timeout = '15s'; set default_transaction_isolation = 'read committed';
  set enable_seqscan = off; set enable_sort = off; set enable_hashjoin = off; set enable_mergejoin = off; set jit = off;
  set plan_cache_mode = force_generic_plan`;

const preparedPerConnection = 100;

export function postgresDialect(url: string): Dialect {
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: 10_000, application_name: 'holdpoint' });
  // A connection that dies reports it to its next query; without listeners it would end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  const sessions = new WeakMap<pg.PoolClient, Map<string, string>>();

  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect().catch(unusable);
    const names = sessions.get(client) ?? new Map<string, string>();
    if (!sessions.has(client)) {
      await client.query(sessionSettings).catch((error: unknown) => {
        client.release(true);
        unusable(error);
      });
      sessions.set(client, names);
    }
    const query = (text: string, values: unknown[]): Promise<unknown> => {
      const worthPreparing = values.length > 0 && values.length < 20 && names.size < preparedPerConnection;
      if (worthPreparing && !names.has(text)) names.set(text, `ledger_${names.size}`);
      return client.query({ text, values, name: names.get(text) }).catch(unusable);
    };
    return { query, release: () => client.release() } as PostgresPoolClient;
  }

  return new PostgresDialect({ pool: { connect, end: () => pool.end() } });
}

function unusable(error: unknown): never {
  if (error instanceof pg.DatabaseError && error.code?.startsWith('23')) throw error;
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  throw new HoldpointError('unreachable', `The ledger on PostgreSQL cannot be used: ${cause}.`, { cause: error });
}
