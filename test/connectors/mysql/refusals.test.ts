import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { readUrl } from '../../../src/connectors/mysql/url.js';
import type { Database } from '../../../src/domain/connector.js';
import { noRow, type Value } from '../../../src/domain/value.js';
import { connectMysql, flavours, sharedMysql, startMysql } from '../../support/mysql.js';
import { listen } from '../../support/server-process.js';
import {
  accepted,
  change,
  itemRefusal,
  lastingFault,
  mysqlAt,
  mysqlTarget,
  passingFault,
  startChange,
} from '../sql/targets.js';

const notes =
  "create table notes (id integer primary key, body varchar(5)); insert into notes values (1, 'a'), (2, 'b')";
const first = { id: 1 };
const eventually = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 60_000 });

function open(url: string, timeouts = {}) {
  const database = mysqlAt(url, timeouts);
  onTestFinished(() => database.close());
  return database;
}

async function rowsOf({ queries }: Database, sql: string, more = {}, stop = new AbortController()) {
  const rows: Value[][] = [];
  for await (const page of queries?.rows({ sql, parameters: [], ...more }, stop.signal) ?? []) rows.push(...page);
  return rows;
}

test('a URL is read with its options, and a bad one is refused without being quoted', () => {
  const read = (url: string) => readUrl(url, (file) => `/project/${file}`);
  expect(read('mariadb://a%40b:p%2Fw@[::1]/my%20shop?ssl-ca=ca.pem')).toMatchObject({
    ...{ host: '::1', port: 3306, user: 'a@b', password: 'p/w', database: 'my shop' },
    tls: { mode: 'VERIFY_IDENTITY', ca: '/project/ca.pem' },
  });
  for (const rest of [
    'sec/ret@h/d',
    'sec?ret@h/d',
    'sec#ret@h/d',
    'sec%ret@h/d',
    'secret@h',
    'secret@h/d?ssl=1',
    'secret@h/d?ssl-mode=on',
  ]) {
    expect(read(`mysql://u:${rest}`)).toEqual(expect.not.stringMatching(/sec|ret/));
    expect(read(`mysql://u:${rest}`)).toBeTypeOf('string');
  }
});

describe.each(flavours)('refusals of %s', (flavour) => {
  test('fail the item for a check, a trigger, a taken key and a missing parent, of which the last is predicted', async () => {
    const { database, query } = await mysqlTarget(
      flavour,
      `${notes}; create table t (id integer primary key, n integer unique check (n > 0), note integer,
        foreign key (note) references notes (id));
      insert into t (id, n) values (1, 1), (2, 2);
      create trigger picky before update on t for each row if new.n = 13 then signal sqlstate 'HY000' set message_text = 'unlucky'; end if`,
    );
    const table = await database.table('t');
    for (const values of [{ n: 0 }, { n: 13 }, { note: 9 }])
      expect(await change(table, first, values)).toMatchObject(itemRefusal);
    expect(await change(table, first, { n: 2 })).toMatchObject({ refusal: { scope: 'item', isTaken: true } });
    expect(await table.predict?.([2, 9].map((note) => ({ row: first, values: { note } })))).toMatchObject([
      { ok: true },
      { refusal: { cause: 'note: no row of notes has id = 9' } },
    ]);
    expect(await table.triggers?.()).toEqual([{ name: 'picky', event: 'update' }]);
    // A row that is matched counts, though it does not change.
    expect(accepted(await change(table, first, { n: 1 }))).toEqual({ n: 1 });
    expect(await query('select n, note from t where id = 1')).toEqual([{ n: 1, note: null }]);
  });

  test('read a view and a table without transactions, and change neither', async () => {
    const { database } = await mysqlTarget(
      flavour,
      `${notes}; create view few as select id, "x" as body from notes; create table old engine = MyISAM select * from notes`,
    );
    for (const [name, cause] of Object.entries({ few: 'few is not a table', old: 'old uses the engine MyISAM' })) {
      const table = await database.table(name);
      expect((await table.find(['id'], [first]))[0]).toHaveLength(1);
      expect(await table.lock([first])).toMatchObject({
        refusal: { temporary: false, cause: expect.stringContaining(cause) },
      });
    }
  });

  test('block on a wrong password or a missing right, and allow no delete whose cascade cannot be seen', async () => {
    const { url, query } = await mysqlTarget(
      flavour,
      `${notes}; create table tags (note integer, foreign key (note) references notes (id) on delete cascade);
      create user clerk@'127.0.0.1' identified by 'sesame/1'; grant select, delete on notes to clerk@'127.0.0.1'`,
    );
    const as = (password: string) => open(url.replace('root', `clerk:${password}`));
    await expect(as('sesame2').tableNames()).rejects.toMatchObject({
      code: 'bad_input',
      message: expect.not.stringContaining('sesame'),
    });
    const table = await as('sesame%2F1').table('notes');
    expect(await change(table, first, { body: 'new' })).toMatchObject(lastingFault);
    await expect(table.wholeRows?.references()).rejects.toThrow('may not see every table');
    await query("grant select, insert, update, delete on * to clerk@'127.0.0.1'");
    expect(await (await as('sesame%2F1').table('notes')).wholeRows?.references()).toMatchObject([
      { from: ['note'], onDelete: 'delete' },
    ]);
  });

  test('end a deadlock for now, and send nothing after it', async () => {
    const { database, query } = await mysqlTarget(flavour, notes, { lockTimeoutMs: 60_000 });
    const table = await database.table('notes');
    const both = await Promise.all([1, 2].map((id) => startChange(table, { id }, { body: 'own' })));
    const answers = await Promise.all(both.map((locked, index) => locked.write({ id: 2 - index }, { body: 'other' })));
    expect(answers.filter(({ ok }) => !ok)).toMatchObject([{ refusal: { temporary: true, isDeadlock: true } }]);
    for (const locked of both) await locked.commit();
    expect((await query('select body from notes')).map(({ body }) => body).sort()).toEqual(['other', 'own']);
  });

  test("free a frozen worker's locks, and refuse its commit", async () => {
    const { url, database, query } = await mysqlTarget(flavour, notes, { lockTimeoutMs: 60_000 });
    const frozen = await startChange(await open(url, { idleTimeoutMs: 1000 }).table('notes'), first, { body: 'late' });
    accepted(await change(await database.table('notes'), first, { body: 'next' }));
    expect(await frozen.commit().catch(() => ({ ok: false }))).toMatchObject({ ok: false });
    expect(await query('select body from notes where id = 1')).toEqual([{ body: 'next' }]);
  });

  test('make a lock wait for an insert that is not committed', async () => {
    const { database } = await mysqlTarget(flavour, notes, { lockTimeoutMs: 1000 });
    const table = await database.table('notes');
    const inserting = accepted(await table.lock([noRow]));
    await inserting.writeAll?.([{ key: noRow, values: { id: 3, body: 'c' }, inserts: true }]);
    expect(await table.lock([{ id: 3 }], 'insert')).toMatchObject(passingFault);
    accepted(await inserting.commit());
    expect(accepted(await table.lock([{ id: 3 }], 'insert')).rows).toEqual([{ id: 3, body: 'c' }]);
  });

  test('leave a commit with no answer unknown, and connect anew', async () => {
    const { url } = await mysqlTarget(flavour, notes);
    const { port } = new URL(url);
    const proxy = await listen(
      createServer((client) => {
        const server = connect(Number(port), '127.0.0.1');
        let commits = false;
        client.on('data', (data) => {
          commits ||= data.toString().endsWith('commit');
          server.write(data);
        });
        server.on('data', (data) => (commits ? client.destroy() : client.write(data)));
        client.on('close', () => server.destroy());
        for (const socket of [client, server]) socket.on('error', () => {});
      }),
    );
    onTestFinished(proxy.stop);
    const table = await open(`${url.replace(port, `${proxy.port}`)}?ssl-mode=DISABLED`).table('notes');
    await expect((await startChange(table, first, { body: 'new' })).commit()).rejects.toThrow('did not say whether');
    expect(accepted(await table.lock([first])).rows).toEqual([{ id: 1, body: 'new' }]);
    await proxy.stop();
    expect(await table.lock([{ id: 2 }])).toMatchObject(passingFault);
  });

  test('know the database under another address, and leave no connection behind', async () => {
    const { url, database, query } = await mysqlTarget(flavour, notes);
    const bySocket = open(`${url}?socket=${(await sharedMysql(flavour)).socket}`);
    const ids = await Promise.all([database, bySocket].map(async (one) => (await one.table('notes')).databaseId?.()));
    expect(ids).toEqual([expect.any(String), ids[0]]);
    await rowsOf(database, "select get_lock('left', 0)");
    await Promise.all([database.close(), bySocket.close()]);
    const left =
      "select count(*) as count, is_free_lock('left') as free from information_schema.processlist where db = database()";
    await eventually(async () => expect(await query(left)).toEqual([{ count: 1, free: 1 }]));
  });

  test("let a job's query write neither through a function nor to a file", async () => {
    const { database, query } = await mysqlTarget(
      flavour,
      `${notes}; create table old (id integer) engine = MyISAM;
      create function wipe() returns integer begin delete from notes; return 1; end;
      create function jot() returns integer begin insert into old values (1); return 1; end`,
    );
    const file = join((await sharedMysql(flavour)).folder, 'out.txt');
    for (const sql of [
      'select wipe()',
      'select jot()',
      `select * from notes into outfile '${file}'`,
      `select 1 into dumpfile '${file}'`,
    ]) {
      await expect(rowsOf(database, sql)).rejects.toMatchObject({ code: 'bad_input' });
    }
    expect(await query('select id from notes union all select id from old')).toHaveLength(2);
    expect(existsSync(file)).toBe(false);
  });

  test("end a job's query at its time-out or when told, and fail it where the write would fail", async () => {
    const { url, database, query } = await mysqlTarget(flavour, notes, { statementTimeoutMs: 0 });
    const slow = 'select id from notes where sleep(600 + id) = 0';
    await expect(rowsOf(open(url, { statementTimeoutMs: 300 }), slow)).rejects.toThrow('stopped after 0.3 s');
    const stop = new AbortController();
    const running = rowsOf(database, slow, {}, stop);
    const sleeping = () =>
      query("select id from information_schema.processlist where db = database() and state = 'User sleep'");
    await eventually(async () => expect(await sleeping()).toHaveLength(1));
    stop.abort();
    await expect(running).rejects.toThrow();
    await eventually(async () => expect(await sleeping()).toEqual([]));

    expect(await rowsOf(database, 'select body from notes order by -id')).toEqual([['b'], ['a']]);
    const sloppy = 'select id from notes where body = 0 order by id desc limit 5';
    expect(await rowsOf(database, sloppy)).toEqual([[2], [1]]);
    await expect(rowsOf(database, sloppy, { standsForWrite: true })).rejects.toThrow('Truncated incorrect');
  });
});

describe.each(flavours)('%s with odd settings and TLS', (flavour) => {
  let folder: string;
  let server: Awaited<ReturnType<typeof startMysql>>;
  let outside: Awaited<ReturnType<typeof connectMysql>>;
  let url: string;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'holdpoint-tls-'));
    const files = '-keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost';
    execFileSync('openssl', `req -x509 -newkey rsa:2048 -nodes ${files}`.split(' '), { cwd: folder, stdio: 'ignore' });
    server = await startMysql(flavour, [
      ...[`--ssl-cert=${folder}/cert.pem`, `--ssl-key=${folder}/key.pem`, '--max-allowed-packet=1M'],
      ...['--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,NO_ZERO_DATE,PAD_CHAR_TO_FULL_LENGTH', '--autocommit=0'],
      ...['--completion-type=RELEASE', '--transaction-isolation=SERIALIZABLE', '--character-set-server=latin1'],
      ...['--log-bin=log', '--server-id=1', '--binlog-format=STATEMENT'],
    ]);
    url = await server.createDatabase();
    outside = await connectMysql(url);
    await outside.query(`set autocommit = 1; set global sql_select_limit = 1, global sql_safe_updates = 1;
      create table t (id integer auto_increment primary key, code char(4), day date, big longtext); insert into t (id) values (1), (2)`);
  });

  afterAll(async () => {
    await outside?.end();
    await server?.stop();
    rmSync(folder, { recursive: true });
  });

  test("writes as on any server, and reads a job's query as this one does", async () => {
    const database = open(url);
    const table = await database.table('t');
    expect(accepted(await change(table, first, { code: "\\'é" }))).toEqual({ code: "\\'é" });
    for (const values of [{ code: 'too long' }, { code: 'ř' }, { day: '0000-00-00' }, { big: 'x'.repeat(2 ** 20) }]) {
      expect(await change(table, first, values)).toMatchObject(itemRefusal);
    }
    expect(await table.scan({ where: null, key: ['id'], after: null, limit: 9 })).toHaveLength(2);
    expect(await rowsOf(database, `select "id" || 'a\\b' from t order by id`)).toEqual([['1a\\b'], ['2a\\b']]);
  });

  test('checks the certificate as the URL says', async () => {
    const named = url.replace('127.0.0.1', 'localhost');
    const cipherOf = async (address: string) => {
      const status = flavour === 'MySQL' ? 'performance_schema' : 'information_schema';
      return rowsOf(
        open(address),
        `select variable_value from ${status}.session_status where variable_name = 'Ssl_version'`,
      );
    };
    for (const address of [
      url,
      `${url}?ssl-mode=required`,
      `${url}?ssl-mode=VERIFY_CA&ssl-ca=${folder}/cert.pem`,
      `${named}?ssl-ca=${folder}/cert.pem`,
    ]) {
      expect(await cipherOf(address)).toEqual([[expect.stringMatching(/^TLS/)]]);
    }
    for (const address of [
      `${named}?ssl-mode=VERIFY_CA`,
      `${url}?ssl-ca=${folder}/cert.pem`,
      `${url}?ssl-ca=${folder}/none.pem`,
    ]) {
      await expect(open(address).tableNames(), address).rejects.toMatchObject({ code: 'bad_input' });
    }
  });
});
