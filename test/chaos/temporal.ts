import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { findTemporal, serverSettings } from '../../src/runtime/embedded/index.js';
import { freePorts, supervise } from '../support/server-process.js';

/** A server that keeps its state in a file, and so can be killed. */
export async function startTemporalOnFile() {
  const program = await findTemporal({ binary: process.env.HOLDPOINT_TEMPORAL_BINARY, say: console.error });
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-temporal-'));
  const [port] = await freePorts(1);
  const address = `127.0.0.1:${port}`;
  const command = [
    ...[program, 'server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port)],
    ...['--db-filename', 'temporal.db', '--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=NORMAL'],
    ...['--log-level', 'error', ...serverSettings],
  ];
  const serves = async () => {
    const connection = Connection.lazy({ address, interceptors: [] });
    const ask = () => connection.workflowService.describeNamespace({ namespace: 'default' });
    await connection.withDeadline(Date.now() + 2000, ask).finally(() => connection.close());
    return true;
  };
  const launch = async () => {
    const server = supervise(command, folder, 'KILL', { cwd: folder, env: { PATH: process.env.PATH, GOGC: '400' } });
    await server.until(serves);
    return server;
  };
  let server = await launch();
  return {
    address,
    async restart(meanwhile: () => Promise<void>) {
      await server.halt('KILL');
      await meanwhile();
      server = await launch();
    },
    stop: () => server.stop(),
  };
}
