import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jsonText } from '../../../src/surfaces/present/json.js';
import { dialects, useProject } from '../../support/project.js';
import { builtCli, environmentOf, holdpoint } from './cli.js';

const hostile = 'a\x1b]0;title\x07 \x9b2J \u202eb\rc\td\r\ne';

describe.each(dialects)('what the CLI prints of rows on %s', (target) => {
  const project = useProject({ target, orders: 1 });
  const print = async (...args: string[]) => (await holdpoint(project, ...args)).stdout;
  const select = { from: 'shop.orders', where: 'id = 1' };

  test('has all digits of a number, which stays a number in JSON', async () => {
    const { id } = await project.client.run({ select, update: { set: { price: '0.00' } } }, { id: project.newId() });
    const [jsonl, csv, table, status] = await Promise.all([
      print('items', id, '--format', 'jsonl'),
      print('items', id, '--format', 'csv'),
      print('items', id),
      print('--json', 'status', id),
    ]);
    const before = target === 'postgres' ? '1.00' : '1';
    for (const json of [jsonl, status]) expect(json).toContain(`"before":{"price":${before}},"after":{"price":0.00}`);
    expect(JSON.parse(jsonl)).toMatchObject({ after: { price: 0 }, digits: { after: { price: '0.00' } } });
    expect(csv).toContain(`1,pending,${before},0.00,`);
    expect(table).toContain(`price: ${before} -> 0.00`);
  });

  test.runIf(target === 'postgres')('has them in the journal too', async () => {
    const job = { select, update: { set: { price: 2.5 } } };
    const { id } = await project.client.run(job, { id: project.newId(), yes: true });
    expect(await print('journal', id, '1')).toContain('{"price":1.00} -> {"price":2.50}');
  });

  test('has no control character, unless it goes to a file', async () => {
    const job = { select, update: { set: { note: hostile } } };
    const { id } = await project.client.run(job, { id: project.newId() });
    const [jsonl, list, status, csv] = await Promise.all([
      print('items', id, '--format', 'jsonl'),
      print('--json', 'items', id),
      print('--json', 'status', id),
      holdpoint(project, 'items', id, '--format', 'csv'),
    ]);
    for (const text of [jsonl, list, status]) expect(text.trimEnd()).not.toMatch(/[\p{Cc}\u202e]/u);
    expect([JSON.parse(jsonl).after.note, JSON.parse(list)[0].after.note]).toEqual([hostile, hostile]);
    expect(csv.stdout).toContain('"a\\u001b]0;title\\u0007 \\u009b2J \\u202eb\\u000dc\td\r\ne"');
    expect(csv.stderr).toContain('Control characters are escaped');

    const file = createWriteStream(join(project.directory, 'items.csv'));
    await once(file, 'open');
    const options = { cwd: project.directory, env: environmentOf(project) };
    const args = [builtCli, 'items', id, '--format', 'csv'];
    await once(spawn(process.execPath, args, { ...options, stdio: ['ignore', file, 'ignore'] }), 'close');
    file.close();
    expect(readFileSync(file.path, 'utf8')).toContain(`"${hostile}"`);
  });
});

test("a task's own field `digits` changes none of its values", () => {
  const output = { after: { a: 1, b: 2 }, digits: { after: { a: '7.0', b: '2,"c":3' } } };
  expect(jsonText(output)).toBe(JSON.stringify(output));
});
