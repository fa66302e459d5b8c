import { expect, test } from 'vitest';
import { cancelledIds, moveOrders, range, until, useProject } from '../../support/project.js';
import { writeJob } from './cli.js';
import { ctrlC, menuPrompt, onTerminal } from './pty.js';

const project = useProject();
/** Just slow enough to get a progress bar. */
const paced = { ...moveOrders, pace: { perSecond: 13 } };
const openIds = range(1, 41).filter((id) => !cancelledIds.includes(id));

const inState = (id: string, state: string) => until(async () => (await project.client.status(id)).state === state);

function run(job: object, ...flags: string[]) {
  const id = project.newId();
  return { id, terminal: onTerminal(project, 'run', writeJob(project, job), '--id', id, ...flags) };
}

test('a line typed behind the progress bar interrupts, and two keys mend the run', async () => {
  const before = await project.client.stats();
  const hold = project.hold(39);
  const { id, terminal } = run(paced);
  expect(await terminal.sees(menuPrompt)).toContain('status: open 35, cancelled 6');
  terminal.type('7\r');
  await terminal.sees('Choose a number from 1 to 2.');
  expect(await project.shop.writeCount()).toBe(0);

  terminal.type('1\r');
  expect(await terminal.sees('] 38 of 41 done')).toMatch(/Type a line to interrupt.*\[#{18}\.\.\]/s);
  await hold.reached();
  terminal.type('that should have excluded cancelled orders\r');
  await inState(id, 'pausing');
  hold.release();
  expect(await terminal.sees(menuPrompt)).toMatch(/38 of 41 done\. The correction hits 6.*1\) Undo those 6 and go on/s);

  terminal.type('1\r');
  await terminal.sees('Enter skips.');
  terminal.type('s');
  await terminal.sees('Completed, clean: 35 of 41 done.');
  expect(await terminal.exitCode).toBe(0);
  expect(await project.shop.moved()).toEqual(openIds);
  expect((await project.client.stats()).startedWrong).toBe(before.startedWrong + 1);
});

test('a German sentence gets numbered suggestions, and a number gives the proposal', async () => {
  await project.shop.exec("update orders set status = 'storniert' where status = 'cancelled'");
  const { terminal } = run(moveOrders);
  await terminal.sees(menuPrompt);
  terminal.type('Halt, die stornierten Bestellungen sollten nicht dabei sein\r');
  expect(await terminal.sees(menuPrompt)).toMatch(/1\) Leave out where status is storniert \(6 items\).*3\) Go back/s);
  terminal.type('1\r');
  expect(await terminal.sees(menuPrompt)).toContain('Impact: undo 0, redo 0, drop 6, add 0.');
  terminal.type(ctrlC);
  expect(await terminal.exitCode).toBe(3);
});

test('Ctrl-C pauses, a second one leaves, and attach comes back', async () => {
  const before = await project.client.stats();
  const hold = project.hold(4);
  const { id, terminal } = run(paced, '--yes');
  await hold.reached();
  terminal.type(ctrlC);
  await inState(id, 'pausing');
  hold.release();
  const report = await terminal.sees(menuPrompt);
  expect(report).toMatch(/Paused: 3 of 41 done.*ana asked for a pause\./s);
  expect(report).not.toContain('Not understood');
  terminal.type(ctrlC);
  await terminal.sees(`holdpoint attach ${id}`);
  expect(await terminal.exitCode).toBe(3);

  const again = onTerminal(project, 'attach', id);
  await again.sees(menuPrompt);
  again.type('2\r');
  await again.sees('Enter skips.');
  again.type('c');
  await again.sees('Aborted: 3 of 41 done, and kept.');
  expect(await again.exitCode).toBe(1);
  expect(await project.shop.writes()).toEqual([1, 2, 3]);
  expect((await project.client.stats()).changedMind).toBe(before.changedMind + 1);
});

test('closing the terminal loses nothing', async () => {
  const hold = project.hold(20);
  const { id, terminal } = run(moveOrders, '--yes');
  await hold.reached();
  await terminal.close();
  hold.release();
  expect((await project.client.wait(id)).clean).toBe(true);
  expect(await project.shop.writes()).toEqual(range(1, 41));
});

test('a message that is half typed when the run ends still counts, and Ctrl-C takes a choice back', async () => {
  const hold = project.hold(41);
  const { id, terminal } = run(moveOrders, '--yes');
  await hold.reached();
  terminal.type('exclude status');
  await terminal.sees('exclude status');
  hold.release();
  await terminal.sees('Finish your message');
  terminal.type(" = 'cancelled'\r");
  expect(await terminal.sees(menuPrompt)).toContain('41 of 41 done. The correction hits 6');
  terminal.type('1\r');
  await terminal.sees('Enter skips.');
  terminal.type(ctrlC);
  expect(await terminal.exitCode).toBe(3);
  expect((await project.client.status(id)).awaiting?.kind).toBe('proposal');
  expect(await project.shop.moved()).toEqual(range(1, 41));
});

test('a choice that someone else has made stale is refused, and the new proposal is shown', async () => {
  const { id } = await project.interruptAt(10, "exclude status = 'cancelled'");
  const terminal = onTerminal(project, 'attach', id);
  await terminal.sees(menuPrompt);
  await project.client.amend(id, { exclude: 'id = 1' });
  terminal.type('1\r');
  await terminal.sees('Enter skips.');
  terminal.type('\r');
  expect(await terminal.sees(menuPrompt)).toMatch(/Nothing was changed.*Undo those 3/s);
  expect(await project.shop.writes()).toEqual(range(1, 9));
});

test('approve and resume --accept ask in place of --digest, and only a yes counts', async () => {
  const { id } = await project.client.run(moveOrders, { id: project.newId() });
  const answer = async (reply: string, ...args: string[]) => {
    const terminal = onTerminal(project, ...args);
    const shown = await terminal.sees('[y/N]');
    terminal.type(reply);
    return { shown, code: await terminal.exitCode };
  };
  expect(await answer('\r', 'approve', id)).toEqual({ shown: expect.stringContaining('change 41 rows'), code: 2 });
  expect((await project.client.status(id)).state).toBe('awaiting_approval');
  expect((await answer('y\r', 'approve', id)).code).toBe(0);
  await project.client.wait(id);

  await project.client.amend(id, { exclude: "status = 'cancelled'" });
  expect(await answer('y\r', 'resume', id, '--accept')).toEqual({ shown: expect.stringContaining('undo 6'), code: 0 });
  await project.client.wait(id);
  expect(await project.shop.moved()).toEqual(openIds);
});

test('with --json a terminal is never asked', async () => {
  const { terminal } = run(moveOrders, '--json');
  expect(JSON.parse(await terminal.sees('\n')).state).toBe('awaiting_approval');
  expect(await terminal.exitCode).toBe(3);
});
