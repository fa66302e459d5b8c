import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { engineStatus } from '../../../src/runtime/embedded/index.js';
import { identify } from '../../../src/runtime/embedded/processes.js';
import { until } from '../../support/project-hold.js';
import { builtCli, emptyPlace, type Place, startNode } from './cli.js';
import { menuPrompt, onTerminal } from './pty.js';

const readBack = /35 +open +12 Harbour Road\s+6 +cancelled +3 Mill Lane\s/;

/** The demo's temporary folder lands where the test can see it. */
function stage(): Place {
  const { directory } = emptyPlace();
  return { directory, env: { TMPDIR: directory } };
}

const demoFolders = ({ directory }: Place) => readdirSync(directory).filter((name) => name.startsWith('holdpoint-'));

async function serverOf(place: Place): Promise<number> {
  const [folder] = await until(() => (demoFolders(place).length > 0 ? demoFolders(place) : null));
  return (await until(() => engineStatus(join(place.directory, folder, '.holdpoint')).server)).pid;
}

test('without a terminal the demo plays the story, and leaves nothing behind', async () => {
  const place = stage();
  const demo = startNode(place, [builtCli, 'demo']);
  const server = await serverOf(place);
  const { code, stdout } = await demo.ended;
  expect(code).toBe(0);
  expect(stdout).toMatch(/UI: http:\/\/127\.0\.0\.1:\d+/);
  expect(stdout).toMatch(/web page.*: http:\/\/127\.0\.0\.1:\d+\/#\/\?code=/);
  expect(stdout).toContain('Paused: 38 of 41 done. The correction hits 6 of those.');
  expect(stdout).toMatch(readBack);
  expect([identify(server), demoFolders(place)]).toEqual([null, []]);
});

test('the plan scene ends in a rewind, with the orders back and the one mail still sent', async () => {
  const { code, stdout } = await startNode(stage(), [builtCli, 'demo', 'plan']).ended;
  expect(code).toBe(0);
  expect(stdout).toMatch(readBack);
  expect(stdout).toMatch(/invalid, but already sent.*35 +open +3 Mill Lane.*\n1 +orders@acme\.example\n/s);
});

test('on a terminal the person plays, and closing it takes the engine and the files away', async () => {
  const place = stage();
  const terminal = onTerminal(place, 'demo', 'orders');
  expect(await terminal.sees(menuPrompt)).toContain('status: open 35, cancelled 6');
  const server = await serverOf(place);
  terminal.type('1\r');
  await terminal.sees('Ctrl-C pauses.');
  terminal.type('that should have excluded cancelled orders\r');
  expect(await terminal.sees(menuPrompt)).toContain("Correction: exclude status = 'cancelled'");

  await terminal.close();
  await until(() => demoFolders(place).length === 0);
  expect(identify(server)).toBeNull();
});
