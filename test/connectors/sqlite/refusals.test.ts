import { copyFileSync, existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import {
  accepted,
  change,
  itemRefusal,
  lastingFault,
  open,
  passingFault,
  scanAll,
  sqliteTarget,
  startChange,
} from '../sql/targets.js';

const original = [
  { id: 1, v: 'a' },
  { id: 2, v: 'b' },
];

async function setUp({ column = 'text', more = '', lockTimeoutMs = 20_000 } = {}) {
  const target = sqliteTarget(
    `create table parent (v text primary key); insert into parent values ('a'), ('b');
    create table t (id integer primary key, v ${column}); insert into t values (1, 'a'), (2, 'b'); ${more}`,
    lockTimeoutMs,
  );
  return { ...target, table: await target.database.table('t'), rows: () => target.query('select * from t') };
}

const trigger = (when: string, body: string) => ({
  more: `create trigger guard ${when} update on t begin ${body}; end`,
});

test.each([
  ['a check', { column: "check (v <> 'x')" }, 'x'],
  ['a unique column', { column: 'unique' }, 'b'],
  ['a conflict that would replace another row', { column: 'unique on conflict replace' }, 'b'],
  ['a foreign key', { column: 'references parent' }, 'x'],
  ['a deferred foreign key', { column: 'references parent deferrable initially deferred' }, 'x'],
  ['RAISE(IGNORE)', trigger('before', 'select raise(ignore)'), 'x'],
  ['RAISE(FAIL)', trigger('after', "select raise(fail, 'no')"), 'x'],
  ['RAISE(ROLLBACK)', trigger('after', "select raise(rollback, 'no')"), 'x'],
  ['bad JSON in a trigger', trigger('after', 'select json(new.v)'), 'x'],
  ['a trigger that deletes the row', trigger('after', 'delete from t where id = new.id'), 'x'],
])('refuses the item for %s', async (_, schema, v) => {
  const { table, rows } = await setUp(schema);
  expect(await change(table, { id: 1 }, { v })).toMatchObject(itemRefusal);
  expect(rows()).toEqual(original);
  expect(await scanAll(table, ['id'])).toEqual(original);
});

test('reads back what an AFTER trigger stored', async () => {
  const { table } = await setUp(trigger('after', 'update t set v = upper(v) where id = new.id'));
  expect(accepted(await change(table, { id: 1 }, { v: 'x' }))).toEqual({ v: 'X' });
});

test("keeps a trigger's own conflict handling", async () => {
  const { table } = await setUp(trigger('after', 'insert or ignore into parent values (new.v)'));
  accepted(await change(table, { id: 1 }, { v: 'b' }));
});

test.each(['drop table t', 'alter table t drop column v'])('blames the connection after %s', async (sql) => {
  const { table, outside } = await setUp();
  accepted(await change(table, { id: 1 }, { v: 'x' }));
  outside.exec(sql);
  expect(await change(table, { id: 1 }, { v: 'y' })).toMatchObject(lastingFault);
  await expect(scanAll(table, ['id'])).rejects.toMatchObject({ code: 'bad_input' });
});

test('refuses to lock a view', async () => {
  const { database } = await setUp({ more: 'create view v as select * from t' });
  expect(await (await database.table('v')).lock([{ id: 1 }])).toMatchObject(lastingFault);
});

test('waits for another connection without blocking the process', async () => {
  const { table, outside } = await setUp();
  outside.exec("begin exclusive; update t set v = 'theirs'");
  const locking = table.lock([{ id: 1 }]);
  await sleep(20);
  outside.exec('commit');
  expect(accepted(await locking).rows).toEqual([{ id: 1, v: 'theirs' }]);
});

test('gives up on a file that stays locked, for now', async () => {
  const { table, outside, file } = await setUp({ lockTimeoutMs: 30 });
  outside.exec('begin exclusive');
  expect(await table.lock([{ id: 1 }])).toMatchObject(passingFault);
  await expect(scanAll(table, ['id'])).rejects.toMatchObject({ code: 'unreachable' });
  const newcomer = open({ type: 'sqlite', file, lockTimeoutMs: 30 });
  await expect(newcomer.tableNames()).rejects.toMatchObject({ code: 'unreachable' });
});

test('lets a commit wait for a reader', async () => {
  const { table, outside, rows } = await setUp();
  outside.exec('begin; select * from t');
  const committing = (await startChange(table, { id: 1 }, { v: 'x' })).commit();
  outside.exec('commit');
  accepted(await committing);
  expect(rows()[0]?.v).toBe('x');
});

test('rolls back when a reader outlasts the time-out', async () => {
  const { table, outside, rows } = await setUp({ lockTimeoutMs: 30 });
  outside.exec('begin; select * from t');
  expect(await change(table, { id: 1 }, { v: 'x' })).toMatchObject(passingFault);
  outside.exec('commit');
  expect(rows()).toEqual(original);
  accepted(await change(table, { id: 1 }, { v: 'x' }));
});

test('leaves the journal mode alone', async () => {
  const { table, query } = await setUp();
  accepted(await change(table, { id: 1 }, { v: 'x' }));
  expect(query('pragma journal_mode')).toEqual([{ journal_mode: 'delete' }]);
});

test('never creates a file, and refuses one that is no database', async () => {
  const file = `${sqliteTarget('').file}.other`;
  const database = open({ type: 'sqlite', file });
  await expect(database.tableNames()).rejects.toThrow(/does not exist/);
  expect(existsSync(file)).toBe(false);
  writeFileSync(file, 'id,name\n'.repeat(100));
  await expect(database.tableNames()).rejects.toMatchObject({
    code: 'bad_input',
    message: expect.stringContaining('not a database'),
  });
});

test('does not commit into a file that has been removed', async () => {
  const { table, file } = await setUp({ more: 'pragma journal_mode = wal' });
  const locked = await startChange(table, { id: 1 }, { v: 'x' });
  rmSync(file);
  expect(await locked.commit()).toMatchObject(lastingFault);
  expect(await table.lock([{ id: 1 }])).toMatchObject(lastingFault);
  expect(existsSync(file)).toBe(false);
});

test('writes to the new file after a replacement', async () => {
  const { table, file } = await setUp();
  copyFileSync(file, `${file}.new`);
  renameSync(`${file}.new`, file);
  accepted(await change(table, { id: 1 }, { v: 'x' }));
  const replaced = new Sqlite(file);
  expect(replaced.prepare('select v from t').pluck().all()).toEqual(['x', 'b']);
  replaced.close();
});
