import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { moveOrders, useProject } from '../../support/project.js';
import { emptyPlace, holdpoint, holdpointJson, writeJob } from './cli.js';

const project = useProject();

test.each([
  [['frobnicate'], "unknown command 'frobnicate'"],
  [[], 'Name a command.'],
  [['status'], "missing required argument 'run'"],
  [['status', 'nowhere'], 'nowhere'],
  [['run', 'missing.yaml'], 'missing.yaml'],
  [['run', 'job.yaml', '--param', 'status'], '--param takes NAME=VALUE'],
  [['wait', 'any', '--timeout', 'soon'], 'Give a number.'],
  [['items', 'any', '--format', 'xml'], 'table, csv, jsonl'],
  [['undo', 'any', '--where', 'id = 1', '--where', 'id = 2'], 'Give it once'],
  [['amend', 'any', '--set', 'note=a', '--null', 'note'], 'note is set twice.'],
  [['say', 'any', ' '], 'The message is empty.'],
  [['attach', 'any'], 'needs a terminal'],
  [['demo', 'opera'], 'There is no scene "opera". There are: orders'],
])('%j exits 2 with one JSON error', async (args, cause) => {
  const { code, value } = await holdpointJson(project, ...args);
  expect(code).toBe(2);
  expect(value).toEqual({ error: { code: expect.any(String), message: expect.stringContaining(cause) } });
});

test.each([
  ['title: [', /job\.yaml.*1/],
  ['select: { from: shop.orders, all: true }\nupdate: { set: { adress: x } }', /update\.set.*adress/],
  ['select: { from: shop.orders, where: "id = = 1" }\nupdate: { set: { note: x } }', /select\.where/],
])('the job %j is refused on standard error, and leaves no run', async (job, complaint) => {
  writeFileSync(join(project.directory, 'job.yaml'), job);
  const result = await holdpoint(project, 'run', 'job.yaml', '--id', 'bad', '--yes');
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(complaint) });
  await expect(project.client.status('bad')).rejects.toMatchObject({ code: 'not_found' });
});

test('without a terminal, approve needs the digest', async () => {
  const { id } = await project.client.run(moveOrders, { id: project.newId() });
  expect(await holdpoint(project, 'approve', id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--digest'),
  });
  expect((await project.client.status(id)).state).toBe('awaiting_approval');
});

test('a run outside `expect` exits 1 and writes nothing', async () => {
  const { code, value } = await holdpointJson(
    project,
    'run',
    writeJob(project, { ...moveOrders, expect: { max: 40 } }),
    '--yes',
  );
  expect([code, value.state]).toEqual([1, 'failed']);
  expect(await project.shop.writeCount()).toBe(0);
});

test('with no config the error points to init, and --help works', async () => {
  const place = emptyPlace();
  expect(await holdpoint(place, 'runs')).toMatchObject({ code: 2, stderr: expect.stringContaining('holdpoint init') });
  expect(await holdpoint(place, '--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('say [options]') });
});

test('a ledger that cannot be opened exits 4', async () => {
  const place = emptyPlace();
  writeFileSync(join(place.directory, 'holdpoint.yaml'), `ledger: "postgres:///ledger?host=${place.directory}"`);
  expect(await holdpointJson(place, 'runs')).toMatchObject({ code: 4, value: { error: { code: 'unreachable' } } });
});
