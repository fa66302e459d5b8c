import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  adoptWorker,
  engineStatus,
  ensureWorker,
  stopEngine,
  wasStopped,
} from '../../../src/runtime/embedded/index.js';
import { identify, launch } from '../../../src/runtime/embedded/processes.js';
import { callElsewhere, createProject, kill, until } from './project.js';

test('looking at or stopping a project that never ran creates nothing', async () => {
  const { stateDirectory } = createProject();
  expect(engineStatus(stateDirectory)).toEqual({ server: null, worker: null });
  expect(await stopEngine(stateDirectory)).toEqual({ server: false, worker: false });
  expect(existsSync(stateDirectory)).toBe(false);
});

test('concurrent callers start one worker, and a killed one is replaced', async () => {
  const { worker } = createProject();
  const results = await Promise.all([1, 2, 3].map(() => ensureWorker(worker)));
  expect(results.filter((result) => result.started)).toHaveLength(1);
  expect(new Set(results.map((result) => result.pid)).size).toBe(1);
  await kill(results[0].pid);
  expect((await ensureWorker(worker)).started).toBe(true);
});

test('a changed or new entry in the fingerprint replaces the worker gracefully, and a missing one does not', async () => {
  const { worker, read } = createProject();
  const ensure = (fingerprint: Record<string, string>) => ensureWorker({ ...worker, fingerprint });
  const { pid } = await ensure({ version: '1', $URL: 'a' });
  expect(await ensure({ version: '1', $URL: 'a' })).toEqual({ pid, started: false });
  expect(await ensure({ version: '1' })).toEqual({ pid, started: false });
  expect((await ensure({ version: '1', $URL: 'b' })).started).toBe(true);
  expect((await ensure({ version: '1', $KEY: 'c' })).started).toBe(true);
  expect(identify(pid)).toBeNull();
  expect(read('worker.previous.log')).toContain('Asked to stop');
});

test("a worker that dies is reported with its cause, despite its predecessor's ready line", async () => {
  const { worker } = createProject();
  await kill((await ensureWorker(worker)).pid);
  writeFileSync(worker.configFile, 'crash');
  await expect(ensureWorker(worker)).rejects.toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('The connection "shop" has no file.'),
  });
});

test('the worker of a caller who was killed while waiting is taken over', async () => {
  const { stateDirectory, worker, read } = createProject('hesitate');
  const caller = callElsewhere('ensureWorker', worker);
  const { pid } = await until(() => engineStatus(stateDirectory).worker);
  await until(() => read('worker.log').includes('Starting'));
  await caller.kill();
  writeFileSync(worker.configFile, 'obedient');
  expect(await ensureWorker(worker)).toEqual({ pid, started: false });
});

test('an engine counts as stopped on purpose until its next start, and a killed one never does', async () => {
  const { stateDirectory, worker } = createProject();
  await kill((await ensureWorker(worker)).pid);
  expect(wasStopped(stateDirectory)).toBe(false);
  await stopEngine(stateDirectory);
  expect(wasStopped(stateDirectory)).toBe(true);
  await ensureWorker(worker);
  expect(wasStopped(stateDirectory)).toBe(false);
});

test('a process that could not be recorded never runs', async () => {
  const { directory } = createProject();
  let pid = 0;
  const launched = launch({ command: ['touch', 'ran'], cwd: directory, logFile: join(directory, 'log') }, (id) => {
    pid = id.pid;
    throw new Error('disk is full');
  });
  await expect(launched).rejects.toThrow('disk is full');
  await until(() => identify(pid) === null);
  expect(existsSync(join(directory, 'ran'))).toBe(false);
});

test('a worker that ignores SIGTERM is killed', async () => {
  const { stateDirectory, worker } = createProject('stubborn');
  const { pid } = await ensureWorker(worker);
  expect(await stopEngine(stateDirectory, 200)).toEqual({ server: false, worker: true });
  expect(identify(pid)).toBeNull();
});

test('a foreground process takes the place of the background worker, and never stops itself', async () => {
  const { stateDirectory, worker } = createProject();
  const { pid } = await ensureWorker(worker);
  const release = await adoptWorker(stateDirectory);
  expect(identify(pid)).toBeNull();
  expect(await ensureWorker({ ...worker, fingerprint: { version: '2' } })).toEqual({
    pid: process.pid,
    started: false,
  });
  expect(await stopEngine(stateDirectory)).toEqual({ server: false, worker: false });
  release();
  expect(engineStatus(stateDirectory).worker).toBeNull();
});

test('a recycled pid, a copied project and a damaged record claim no process', async () => {
  const { stateDirectory, worker, read } = createProject();
  const { pid } = await ensureWorker(worker);
  onTestFinished(() => kill(pid));
  const copy = createProject();
  cpSync(stateDirectory, copy.stateDirectory, { recursive: true });
  expect(await stopEngine(copy.stateDirectory)).toEqual({ server: false, worker: false });

  const record = JSON.parse(read('engine.json'));
  for (const text of [JSON.stringify({ ...record, worker: { ...record.worker, startTime: 'earlier' } }), '{']) {
    writeFileSync(join(stateDirectory, 'engine.json'), text);
    expect(engineStatus(stateDirectory).worker).toBeNull();
    expect(await stopEngine(stateDirectory)).toEqual({ server: false, worker: false });
  }
  expect(identify(pid)).not.toBeNull();
});

test('a zombie does not count as alive', async () => {
  // After `exec`, the parent is a program that never collects its child.
  const parent = spawn('sh', ['-c', 'sleep 1 & echo $!; exec sleep 60']);
  onTestFinished(() => void parent.kill());
  const pid = Number(String(await once(parent.stdout, 'data')));
  await until(() => identify(pid) === null);
  expect(process.kill(pid, 0)).toBe(true);
});
