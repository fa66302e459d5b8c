import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { expect, inject, test } from 'vitest';
import { engineStatus } from '../../../src/runtime/embedded/index.js';
import { identify } from '../../../src/runtime/embedded/processes.js';
import { until } from '../../support/project-hold.js';
import { builtCli, emptyPlace, holdpoint, holdpointJson, type Place, startNode, writeJob } from './cli.js';

const example = (name: string) => fileURLToPath(new URL(`../../../examples/${name}`, import.meta.url));
const sellKites = { select: { from: 'shop.orders', where: 'id <= 1003' }, update: { set: { product: 'Kite' } } };

function query({ directory }: Place, sql: string, file = 'sample-shop.db'): unknown[] {
  const shop = new Sqlite(join(directory, file));
  try {
    return shop.prepare(sql).raw().all();
  } finally {
    shop.close();
  }
}

function configure({ directory }: Place, shop: string): void {
  writeFileSync(join(directory, 'holdpoint.yaml'), `connections:\n  shop: { type: sqlite, ${shop} }\n`);
}

test('init, doctor, a first job on the embedded engine, and down', async () => {
  const place = emptyPlace();
  expect((await holdpoint(place, 'init')).stdout).toContain('holdpoint run job.yaml');
  const doctor = await holdpoint(place, 'doctor');
  expect(doctor).toMatchObject({ code: 0, stdout: expect.stringContaining('connection shop: 1 table: orders') });

  const started = await holdpoint(place, 'run', 'job.yaml', '--id', 'first');
  expect(started).toMatchObject({ code: 3, stderr: expect.stringContaining('Started Temporal in the background') });
  expect(started.stdout).toContain('Ready to change 41 rows');
  expect((await holdpointJson(place, 'down')).value).toEqual({ stopped: { server: true, worker: true } });

  expect((await holdpoint(place, 'say', 'first', 'exclude id > 1002')).code).toBe(0);
  expect((await holdpointJson(place, 'status', 'first')).value.state).toBe('pausing');
  expect(engineStatus(join(place.directory, '.holdpoint'))).toEqual({ server: null, worker: null });

  const { awaiting } = (await holdpointJson(place, 'wait', 'first')).value;
  await holdpoint(place, 'resume', 'first', '--accept', '--digest', awaiting.digest);
  expect((await holdpoint(place, 'run', 'job.yaml', '--id', 'first', '--yes')).code).toBe(0);
  expect(query(place, "select id from orders where address = '12 Harbour Road'")).toEqual([[1001], [1002]]);
});

test('init overwrites nothing, and adds no sample to a project that has a config', async () => {
  const place = emptyPlace();
  for (const file of ['holdpoint.yaml', 'job.yaml']) writeFileSync(join(place.directory, file), '# mine');
  expect((await holdpointJson(place, 'init')).value).toEqual({ created: [], kept: ['holdpoint.yaml', 'job.yaml'] });
  const contents = readdirSync(place.directory).map((file) => readFileSync(join(place.directory, file), 'utf8'));
  expect(contents).toEqual(['# mine', '# mine']);
});

test('init follows --config, and its hints do too', async () => {
  const place = emptyPlace();
  const { stdout } = await holdpoint(place, 'init', '--config', 'my ops/shop.yaml');
  expect(stdout).toContain("holdpoint --config 'my ops/shop.yaml' run 'my ops/job.yaml'");
  expect((await holdpoint(place, '--config', 'my ops/shop.yaml', 'run', 'my ops/job.yaml', '--dry-run')).code).toBe(0);
});

test('doctor names each problem, and exits 1', async () => {
  const place = emptyPlace({ TEMPORAL_ADDRESS: inject('temporalAddress') });
  configure(place, 'file: gone.db');
  const { code, value } = await holdpointJson(place, 'doctor');
  expect(code).toBe(1);
  expect(value.findings.filter(({ ok }: { ok: boolean }) => !ok)).toMatchObject([
    { subject: 'connection shop', detail: expect.stringContaining('gone.db') },
    { subject: 'engine', detail: expect.stringContaining('no worker') },
  ]);
  expect(readdirSync(place.directory)).not.toContain('gone.db');
});

test('an edited holdpoint.yaml reaches a worker that is already running', async () => {
  const place = emptyPlace({ TEMPORAL_ADDRESS: inject('temporalAddress') });
  const kites = (file: string) => query(place, "select count(*) from orders where product = 'Kite'", file).flat();
  await holdpoint(place, 'init');
  await holdpoint(place, 'init', '--config', 'other/holdpoint.yaml');
  await holdpoint(place, 'up', '--detach');
  const { worker } = engineStatus(join(place.directory, '.holdpoint'));
  const { id, awaiting } = (await holdpointJson(place, 'run', writeJob(place, sellKites))).value;

  configure(place, 'file: other/sample-shop.db');
  await holdpoint(place, 'approve', id, '--digest', awaiting.digest);
  const blocked = await holdpointJson(place, 'wait', id);
  expect(blocked).toMatchObject({ code: 3, value: { cause: expect.stringContaining('now points at') } });
  expect((await holdpoint(place, 'run', 'job.yaml', '--yes')).code).toBe(0);
  expect([kites('sample-shop.db'), kites('other/sample-shop.db')]).toEqual([[0], [3]]);
  expect(engineStatus(join(place.directory, '.holdpoint')).worker).toEqual(worker);
});

test('up prints the address of the UI, and takes the engine with it on Ctrl-C', async () => {
  const place = emptyPlace();
  configure(place, 'file: any.db');
  const up = startNode(place, [builtCli, 'up']);
  const [, url] = await until(() => /Temporal UI: (\S+)\n/.exec(up.printed()));
  expect((await fetch(url)).status).toBe(200);
  const [, page, code] = /Web page: (\S+)#\/\?code=(\S+)\n/.exec(up.printed()) ?? [];
  const signIn = await fetch(`${page}sign-in`, { method: 'POST', body: JSON.stringify({ code }) });
  expect(up.printed()).not.toContain((await signIn.json()).token ?? '');
  const { server } = engineStatus(join(place.directory, '.holdpoint'));
  up.child.kill('SIGINT');
  expect((await up.ended).code).toBe(0);
  expect(identify(server.pid)).toBeNull();
});

test('the example job and script work on the sample shop', async () => {
  const place = emptyPlace({ TEMPORAL_ADDRESS: inject('temporalAddress') });
  await holdpoint(place, 'init');
  await holdpoint(place, 'up', '--detach');
  const { code, stdout } = await startNode(place, [example('correct-a-run.js')]).ended;
  expect(code).toBe(0);
  expect(stdout).toContain('Completed, clean: 35 of 41 done.');
  const moved = "select status, count(*) from orders where address = '12 Harbour Road' group by 1";
  expect(query(place, moved)).toEqual([['open', 35]]);

  const cents = 'select cast(round(price * 100) as integer) from orders order by id';
  const before = query(place, cents).flat() as number[];
  const raised = await holdpoint(place, 'run', example('raise-prices.yaml'), '--yes', '--param', 'customer=Globex');
  expect(raised.code).toBe(0);
  const globex = query(place, "select id - 1001 from orders where customer = 'Globex'").flat();
  expect(query(place, cents).flat()).toEqual(
    before.map((price, index) => (globex.includes(index) ? Math.round((price * 11) / 10) : price)),
  );
});
