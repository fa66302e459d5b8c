import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { find, move, Planned } from '../../support/planning.js';
import { useProject } from '../../support/project.js';
import { holdpoint, holdpointJson } from './cli.js';
import { ctrlC, menuPrompt, onTerminal } from './pty.js';

const project = useProject({ orders: 3 });

test('the example plan is approved and answered on a terminal, and accepted from a script', async () => {
  const id = project.newId();
  writeFileSync(join(project.directory, 'plan.yaml'), readFileSync('examples/move-orders.plan.yaml'));
  const terminal = onTerminal(project, 'plan', 'start', 'plan.yaml', '--id', id);
  expect(await terminal.sees(menuPrompt)).toMatch(
    /Goal: .*Understood as: .*! Part of the goal.*\[assumption\].*Waits for the output of: where, find.*driver \(none\) {2}empty/s,
  );
  terminal.type('1\r');
  await terminal.sees('Write your answer');
  terminal.type('Pier 4\r');
  expect(await terminal.sees('1) Change 2 rows')).toContain("-> 'Pier 4'");
  await terminal.sees(menuPrompt);
  terminal.type('1\r');
  await terminal.sees('1) Accept the result');
  terminal.type(ctrlC);
  expect(await terminal.exitCode).toBe(0);
  expect(await project.shop.ids("address = 'Pier 4'")).toEqual([1, 2]);

  const { code, value } = await holdpointJson(project, 'plan', 'wait', id);
  expect([code, value.awaiting.kind]).toEqual([3, 'acceptance']);
  const accepted = await holdpointJson(project, 'plan', 'accept', id, '--digest', value.awaiting.digest);
  expect(accepted).toMatchObject({ code: 0, value: { state: 'accepted', clean: false } });
});

test('an edit shows its reason between the old step and the new, and a refusal changes nothing', async () => {
  const plan = await Planned.start(project, [find, move]);
  const { id } = plan;
  const input = '{"from": "shop.orders", "where": "id = 1"}';
  const edited = await holdpoint(project, 'plan', 'edit', id, 'find', '--input', input, '--reason', 'Only one');
  expect(edited.stdout).toMatch(
    /~~find \(query\)~~.*=> Changed by the user \(ana\): Only one\n\n {2}1\. find \(query\)/s,
  );
  const refusals = await Promise.all([
    holdpoint(project, 'plan', 'approve', id),
    holdpoint(project, 'plan', 'stop', id),
    holdpoint(project, 'plan', 'edit', id, 'find', '--input', '[1'),
  ]);
  expect(refusals).toMatchObject(
    ['Give --digest', '--undo or --keep', '--input'].map((text) => ({
      code: 2,
      stderr: expect.stringContaining(text),
    })),
  );

  expect((await holdpoint(project, 'plan', 'move', id, 'move', '--last')).code).toBe(0);
  await plan.through('plan', 'move');
  expect((await holdpoint(project, 'plan', 'rewind', id, '--to', 'start', '--undo')).code).toBe(0);
  await plan.wait();
  expect(await project.shop.writes()).toEqual([1, 1]);
  const { stdout: log } = await holdpoint(project, 'plan', 'log', id);
  expect(log).toContain('ana moved move to the end');
  expect(log).toContain('ana asked to rewind to the start, and to undo');
});
