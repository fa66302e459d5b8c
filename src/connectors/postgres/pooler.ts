import type { ClientBase } from 'pg';

/**
 * Whether the server's session may be shared with other clients, so that nothing of ours may outlast a transaction.
 * PostgreSQL names its own process at the login. A pooler has no single process to name, and makes a number up.
 */
export async function isPooled(client: ClientBase): Promise<boolean> {
  const { rows } = await client.query('select pg_backend_pid()::text as pid');
  return !('processID' in client) || rows[0]?.pid !== String(client.processID);
}

/** Names the session, unless its URL has. A pooler would leave a name given at the login on its other clients' sessions. */
export function nameSession(scope: 'session' | 'local'): string {
  return `select set_config('application_name', 'holdpoint', ${scope === 'local'})
    where current_setting('application_name') = ''`;
}
