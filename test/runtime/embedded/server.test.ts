import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import {
  engineStatus,
  ensureServer,
  ensureWorker,
  findTemporal,
  stopEngine,
} from '../../../src/runtime/embedded/index.js';
import { identify } from '../../../src/runtime/embedded/processes.js';
import { callElsewhere, createProject, kill, until, writeScript } from './project.js';

beforeAll(async () => {
  await findTemporal();
}, 600_000);

async function withClient<T>(address: string, use: (client: Client) => Promise<T>) {
  const connection = await Connection.connect({ address });
  return use(new Client({ connection })).finally(() => connection.close());
}

function startWorkflow(address: string, workflowId: string) {
  const searchAttributes = { HoldpointState: ['paused'], HoldpointTitle: ['Moving day'] };
  return withClient(address, (client) =>
    client.workflow.start('any', { workflowId, taskQueue: 'q', searchAttributes }),
  );
}

async function stateOf(address: string, workflowId: string) {
  const description = await withClient(address, (client) => client.workflow.getHandle(workflowId).describe());
  return description.searchAttributes.HoldpointState;
}

test('a killed server comes back on the same ports with its workflows, and the worker stays', async () => {
  const { stateDirectory, worker, read } = createProject();
  const first = await ensureServer({ stateDirectory });
  await startWorkflow(first.address, 'kept');
  const { pid } = await ensureWorker(worker);
  expect(first.started).toBe(true);
  expect((await fetch(first.uiUrl)).status).toBe(200);
  expect(read('.gitignore')).toBe('*\n');
  expect(existsSync(join(stateDirectory, 'temporal.db-wal'))).toBe(true);
  expect(await ensureServer({ stateDirectory })).toEqual({ ...first, started: false });

  await kill(engineStatus(stateDirectory).server.pid);
  expect(engineStatus(stateDirectory)).toEqual({ server: null, worker: { pid } });
  expect(await ensureServer({ stateDirectory })).toEqual(first);
  expect(await stateOf(first.address, 'kept')).toEqual(['paused']);
  expect(await ensureWorker(worker)).toEqual({ pid, started: false });

  const { server } = engineStatus(stateDirectory);
  expect(await stopEngine(stateDirectory)).toEqual({ server: true, worker: true });
  expect([identify(server.pid), identify(pid)]).toEqual([null, null]);
  expect(await stopEngine(stateDirectory)).toEqual({ server: false, worker: false });
});

test('when its port is taken the server moves with its workflows, and the worker is replaced', async () => {
  const { stateDirectory, worker } = createProject();
  const first = await ensureServer({ stateDirectory });
  await startWorkflow(first.address, 'before');
  await ensureWorker(worker);
  await kill(engineStatus(stateDirectory).server.pid);
  const squatter = createServer((socket) => socket.destroy());
  onTestFinished(() => void squatter.close());
  await until(() =>
    once(squatter.listen(Number(first.address.split(':')[1]), '127.0.0.1'), 'listening').catch(() => false),
  );

  const moved = await ensureServer({ stateDirectory });
  expect(moved.address).not.toBe(first.address);
  expect(moved.uiUrl).toBe(first.uiUrl);
  expect(await stateOf(moved.address, 'before')).toEqual(['paused']);
  await startWorkflow(moved.address, 'after');
  expect((await ensureWorker(worker)).started).toBe(true);
});

test('callers in several processes start one server, which outlives them', async () => {
  const { stateDirectory } = createProject();
  const results = await Promise.all([1, 2, 3].map(() => callElsewhere('ensureServer', { stateDirectory }).result));
  expect(results.filter((result) => result.started)).toHaveLength(1);
  expect(results.map((result) => result.address)).toEqual(Array(3).fill(engineStatus(stateDirectory).server.address));
});

test('a first start that is killed halfway leaves neither a lock nor a broken database in the way', async () => {
  const { directory, stateDirectory, read } = createProject();
  const binary = writeScript(join(directory, 'halfway'), 'echo half > temporal.db; exec sleep 60');
  const caller = callElsewhere('ensureServer', { stateDirectory, binary });
  await until(() => existsSync(join(stateDirectory, 'temporal.db')));
  expect(engineStatus(stateDirectory).server).toBeNull();
  await caller.kill();
  await kill(JSON.parse(read('engine.json')).server.pid);

  const { address } = await ensureServer({ stateDirectory });
  await startWorkflow(address, 'first');
});

test('a server that cannot start is reported in its own words, and an existing database is kept', async () => {
  const { directory, stateDirectory } = createProject();
  await startWorkflow((await ensureServer({ stateDirectory })).address, 'kept');
  await kill(engineStatus(stateDirectory).server.pid);
  const binary = writeScript(join(directory, 'broken'), 'echo "Error: disk is full" >&2; seq 40; exit 1');
  await expect(ensureServer({ stateDirectory, binary })).rejects.toMatchObject({
    code: 'unreachable',
    message: expect.stringMatching(/ended while starting\.\n {2}Error: disk is full\n.*server\.log/),
  });
  expect(await stateOf((await ensureServer({ stateDirectory })).address, 'kept')).toEqual(['paused']);
});
