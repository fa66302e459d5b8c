import { chownSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serverAccount } from './postgres.js';
import { findProgram } from './programs.js';
import { freePorts, supervise } from './server-process.js';

const program = findProgram('pgbouncer');
export const hasPgBouncer = program !== undefined;

/** A real PgBouncer in transaction mode before one database. It hands out its server sessions in rotation. */
export async function startPgBouncer(databaseUrl: string, poolSize: number) {
  if (program === undefined) throw new Error('PgBouncer is not installed.');
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-pgbouncer-'));
  const account = serverAccount();
  if (account) chownSync(folder, account.uid, account.gid);
  const [port] = await freePorts(1);
  const url = new URL(databaseUrl);
  const settings = `[databases]
${url.pathname.slice(1)} = host=${url.hostname} port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = ${poolSize}
server_round_robin = 1
`;
  writeFileSync(join(folder, 'users.txt'), `"${url.username}" ""\n`);
  writeFileSync(join(folder, 'pgbouncer.ini'), settings);
  const server = supervise([program, 'pgbouncer.ini'], folder, 'KILL', { ...account, cwd: folder });
  await server.until(async () => server.log().includes('process up'));
  url.port = String(port);
  return { url: url.href, stop: server.stop };
}
