import { expect, test } from 'vitest';
import { cancelledIds, moveOrders, newAddress, oldAddress, range, until, useProject } from '../../support/project.js';
import { builtCli, holdpoint, holdpointJson, startNode, writeJob } from './cli.js';

const project = useProject();
const cli = (...args: string[]) => holdpoint(project, ...args);
const json = (...args: string[]) => holdpointJson(project, ...args);
const firstFive = { ...moveOrders, select: { from: 'shop.orders', where: 'id <= 5' } };
const finished = async (job = firstFive) => (await project.client.run(job, { id: project.newId(), yes: true })).id;

test('the story, by pasting the commands that the reports print', async () => {
  const id = project.newId();
  const paste = (report: string, label: string) =>
    cli(...(new RegExp(`${label}:\\n +holdpoint (.*)`).exec(report)?.[1]?.split(' ') ?? []));
  const hold = project.hold(39);
  const preview = await cli('run', writeJob(project, moveOrders), '--id', id);
  expect(preview.code).toBe(3);
  expect((await paste(preview.stdout, 'Change 41 rows')).code).toBe(0);

  await hold.reached();
  const said = await cli('say', id, 'that should have', 'excluded cancelled orders');
  expect(said).toMatchObject({ code: 0, stdout: expect.stringContaining('Stopping: 38 of 41 done.') });
  hold.release();
  const paused = await cli('wait', id);
  expect(paused.code).toBe(3);
  expect((await cli('resume', id)).code).toBe(2);
  expect((await paste(paused.stdout, 'Undo those 6 and go on')).code).toBe(0);

  expect(await json('wait', id)).toMatchObject({
    code: 0,
    value: { id, state: 'completed', clean: true, total: 41, awaiting: null, counts: { done: 35, undone: 6 } },
  });
  expect(await project.shop.ids(`customer = 'ACME' and address = '${oldAddress}'`)).toEqual(cancelledIds);
});

test("say loads none of Temporal's packages, and its child wakes a finished run with the signal", async () => {
  const id = await finished();
  const listModules = `data:text/javascript,import { createRequire } from 'node:module';
    process.on('exit', () => console.error(Object.keys(createRequire('/').cache).join()));`;
  const { code, stderr } = await startNode(project, ['--import', listModules, builtCli, 'say', id, '--', '-1 off'])
    .ended;
  expect(code).toBe(0);
  expect(stderr).toContain('better-sqlite3');
  expect(stderr).not.toContain('@temporalio');

  // Unlike `status` and `wait`, listing the runs wakes none.
  await until(async () => (await project.client.runs({ state: 'paused' })).some((run) => run.id === id));
  const { events } = await project.temporal.workflow.getHandle(id).fetchHistory();
  expect(events?.map((event) => event.workflowExecutionSignaledEventAttributes?.signalName)).toContain('interrupt');
  const { facts } = (await project.client.status(id)).report;
  expect(facts.filter((fact) => fact.startsWith('ana wrote: "-1 off"'))).toHaveLength(1);
});

test('--dry-run previews with --param, and leaves no run', async () => {
  const job = writeJob(project, { ...moveOrders, select: { from: 'shop.orders', where: 'status = :status' } });
  const { code, stdout } = await cli('run', job, '--id', 'dry', '--dry-run', '--yes', '--param', 'status=cancelled');
  expect(code).toBe(0);
  expect(stdout).toContain('Ready to change 6 rows');
  expect(stdout).toContain('customer_id: 1 (3 rows), 2 (3 rows)');
  expect(await json('status', 'dry')).toMatchObject({ code: 2, value: { error: { code: 'not_found' } } });
  expect(await project.shop.writeCount()).toBe(0);
});

test('the same id and job join a run, and another job is refused', async () => {
  const id = project.newId();
  const args = ['run', writeJob(project, firstFive), '--id', id, '--yes'];
  expect(await json(...args)).toMatchObject({ code: 0, value: { clean: true } });
  expect(await json(...args)).toMatchObject({ code: 0, value: { clean: true } });
  writeJob(project, moveOrders);
  expect(await json(...args)).toMatchObject({ code: 2, value: { error: { code: 'refused' } } });
  expect(await project.shop.writes()).toEqual(range(1, 5));
});

test('--detach returns while the run goes on, and a wait that times out exits 5', async () => {
  const id = project.newId();
  const hold = project.hold(3);
  expect((await json('run', writeJob(project, firstFive), '--id', id, '--yes', '--detach')).code).toBe(0);
  expect(await json('wait', id, '--timeout', '0.1')).toMatchObject({ code: 5, value: { error: { code: 'timeout' } } });
  hold.release();
  expect((await project.client.wait(id)).clean).toBe(true);
});

test("amend's flags make one proposal, and --keep-done spares what is done", async () => {
  const { id } = await project.interruptAt(3, 'pause', firstFive);
  const flags = ['--exclude', 'id = 1', '--exclude', 'id = 4', '--include', 'id = 42', '--null', 'region'];
  const { value } = await json('amend', id, ...flags, '--set', 'note=a={{ id }}', '--why', 'changed-mind');
  expect(value.proposal.impact).toEqual({ undo: 1, redo: 1, drop: 1, add: 1 });
  expect((await json('items', id, '--change', 'add')).value).toMatchObject([{ key: '42' }]);

  expect(await json('resume', id, '--accept', '--digest', 'old')).toMatchObject({
    value: { error: { code: 'stale' } },
  });
  expect((await cli('resume', id, '--accept', '--keep-done', '--digest', value.awaiting.digest)).code).toBe(0);
  await project.client.wait(id);
  expect(await project.shop.moved()).toEqual([1, 2, 3, 5, 42]);
  expect(await project.shop.ids("note = 'a=' || id and region is null")).toEqual([3, 5, 42]);
  expect((await json('stats')).value).toMatchObject({ changedMind: 1 });
});

test('undo only proposes without --yes, and exits 1 when it has to leave a row alone', async () => {
  const id = await finished();
  expect((await cli('undo', id, '--where', 'id = 1', '--yes')).code).toBe(0);
  expect(await json('undo', id)).toMatchObject({ code: 0, value: { proposal: { impact: { undo: 4 } } } });
  expect(await project.shop.moved()).toEqual([2, 3, 4, 5]);

  await project.shop.exec("update orders set address = 'By hand' where id = 2");
  const { code, stdout } = await cli('undo', id, '--yes');
  expect(code).toBe(1);
  expect(stdout).toMatch(/NOT clean.*Changed by someone else, and left alone \(1\)\n {2}2 /s);
  expect(await project.shop.ids(`address <> '${oldAddress}'`)).toEqual([2]);
});

test('a failed row gives exit code 1, and retry mends it', async () => {
  const id = project.newId();
  await project.shop.exec(
    "create trigger picky before update on orders when new.id = 2 begin select raise(abort, 'not that one'); end",
  );
  const { code, stdout } = await cli('run', writeJob(project, firstFive), '--id', id, '--yes');
  expect(code).toBe(1);
  expect(stdout).toContain('not that one');
  await project.shop.exec('drop trigger picky');
  expect((await cli('retry', id)).code).toBe(0);
  expect((await project.client.wait(id)).clean).toBe(true);
  expect(await project.shop.writes()).toEqual([1, 3, 4, 5, 2]);
});

test('abort keeps what is done, and runs and journal show it', async () => {
  const { id } = await project.interruptAt(3, 'pause', firstFive);
  expect(await json('abort', id)).toMatchObject({ code: 0, value: { state: 'aborted', clean: false } });
  expect((await cli('runs', '--state', 'aborted')).stdout).toMatch(new RegExp(`^RUN .*\\n${id} +aborted +2/5 .*\\n$`));
  expect((await cli('journal', id, '2')).stdout).toContain(newAddress);
  expect(await project.shop.writes()).toEqual([1, 2]);
});

test('items are safe in a spreadsheet and on a screen, and exact as JSON', async () => {
  const notes = ['=HYPERLINK("x")', '-12.5', '', 'a;@b', '\x1b[2J\nfake line'];
  for (const [index, note] of notes.entries()) {
    await project.shop.exec(`update orders set note = '${note}' where id = ${index + 1}`);
  }
  const id = await finished({ ...firstFive, update: { set: { note: null } } });
  const lines = async (format: string, end: string) => (await cli('items', id, '--format', format)).stdout.split(end);
  expect((await lines('csv', '\r\n')).slice(0, 5)).toEqual([
    'key,state,before.note,after.note,reason,detail,result',
    `1,done,"'=HYPERLINK(""x"")",,,,`,
    '2,done,-12.5,,,,',
    '3,done,"",,,,',
    `4,done,"a;'@b",,,,`,
  ]);
  expect((await lines('table', '\n'))[5]).toContain("'\\u001b[2J\\nfake line' -> null");
  expect((await lines('jsonl', '\n')).slice(0, -1).map((line) => JSON.parse(line))).toMatchObject(
    notes.map((note, index) => ({ key: String(index + 1), state: 'done', before: { note }, after: { note: null } })),
  );
});

test('with CI set, a local ledger earns a warning', async () => {
  const place = { directory: project.directory, env: { CI: 'true' } };
  const { stderr } = await holdpointJson(place, 'run', writeJob(project, firstFive));
  expect(stderr).toContain('Undo and the duplicate guard go with the runner');
});
