import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { TasksFile } from '../../../src/connectors/tasks/file.js';

const head = "import { defineTask, defineTool, z } from 'holdpoint';\nconst item = z.object({ id: z.number() });\n";
const task = (more: string) => `${head}export const one = defineTask({ item, run() {}, ${more} });`;

function folderWith(files: Record<string, string>) {
  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-tasks-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  return { directory, write, tasks: new TasksFile(() => join(directory, 'tasks.ts')) };
}

it.each([
  ['a syntax error', `${head}export const = ;`, /tasks\.ts, line 3: Expected identifier/],
  ['a missing package', "import x from 'not-installed'; x();", /line 1: Could not resolve "not-installed"/],
  ['a throw', "throw new Error('no database');", /threw while loading: no database/],
  ['no export', `${head}defineTask({ item, run() {} });`, /Is `export` missing/],
  ['a misspelt option', task('undoo() {}'), /undoo: unknown key; did you mean `undo`/],
  ['no run', task('run: undefined'), /The task one: run: give a function/],
  ['no zod schema', task('input: { id: 1 }'), /input: give a z\.object/],
  ['a key with no lifetime', task("replay: 'keyed'"), /keyedFor: '24h'/],
  ['a reading with an undo', task('readOnly: true, undo() {}'), /only reads has no `undo`/],
  ['a key that is no field', task("items: () => [], key: 'sku'"), /has no field sku/],
  ['a time-out past the limit', task("timeout: '2d'"), /at most 24h/],
  ['no name', `${head}export default defineTask({ item, run() {} });`, /give it a `name`/],
  ['a name twice', `${task('')} export const two = defineTask({ name: 'one', item, run() {} });`, /Two exports/],
  [
    'a built-in name',
    `${head}export const send = defineTool({ description: 'x', input: item, run() {} });`,
    /built-in/,
  ],
])('names the cause for %s', async (_, text, cause) => {
  const { tasks } = folderWith({ 'tasks.ts': text });
  await expect(tasks.all()).rejects.toMatchObject({ code: 'bad_input', message: expect.stringMatching(cause) });
});

it('says so if there is no file, or no such task', async () => {
  await expect(folderWith({}).tasks.all()).rejects.toThrow(/tasks\.ts does not exist/);
  await expect(new TasksFile(() => null).named('one')).rejects.toThrow(/Add `tasks: \.\/tasks\.ts`/);
  await expect(folderWith({ 'tasks.ts': task('') }).tasks.named('two')).rejects.toThrow(/has: one\./);
});

it('keeps secrets out of what it reports', async () => {
  vi.stubEnv('CRM_API_KEY', 'not-a-real-key');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { tasks } = folderWith({ 'tasks.ts': "throw new Error(process.env.CRM_API_KEY + ' at db://ana:pw@host');" });
  await expect(tasks.all()).rejects.toThrow('[secret] at db://ana:[secret]@host');
});

it('loads packages and its own modules, and loads again only after an edit of either file', async () => {
  const { tasks, write, directory } = folderWith({
    'tasks.ts': `import { word } from './lib/word.js'; import old from 'old';\n${task('description: word + old')}`,
    'lib/word.ts': 'enum Word { a = "a" } export const word: string = Word.a + import.meta.dirname;',
    'node_modules/old/index.js': 'module.exports = "!";',
  });
  const first = await tasks.named('one');
  expect(first.description).toMatch(new RegExp(`^a.*${directory}/lib!$`));
  expect(await tasks.named('one')).toBe(first);

  write('lib/word.ts', 'export const word = ;');
  await expect(tasks.all()).rejects.toThrow(/lib\/word\.ts, line 1/);
  write('lib/word.ts', 'export const word = "b";');
  const second = await tasks.named('one');
  expect(second.description).toBe('b!');
  expect(second.version).not.toBe(first.version);
});
