import type { Client } from '@temporalio/client';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { findTemporal, serverSettings } from '../../src/runtime/embedded/index.js';

export interface TestTemporal {
  address: string;
  client: Client;
  stop(): Promise<void>;
}

/** A real Temporal server, in memory, set up like the embedded one. Most tests share `inject('temporalAddress')`. */
export async function startTemporal(): Promise<TestTemporal> {
  const path = await findTemporal({ binary: process.env.HOLDPOINT_TEMPORAL_BINARY, say: console.error });
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path },
      ip: '127.0.0.1',
      startupTimeout: '60s',
      log: { format: 'text', level: 'never' },
      extraArgs: [...serverSettings],
    },
  });
  return { address: environment.address, client: environment.client, stop: () => environment.teardown() };
}
