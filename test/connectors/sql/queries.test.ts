import { describe, expect, it, onTestFinished } from 'vitest';
import type { Database } from '../../../src/domain/connector.js';
import type { Queries } from '../../../src/domain/sql/queries.js';
import { Script } from '../../../src/domain/sql/script.js';
import type { Row, Value } from '../../../src/domain/value.js';
import { flavours } from '../../support/mysql.js';
import { hasPgBouncer, startPgBouncer } from '../../support/pgbouncer.js';
import { hasPostgres } from '../../support/postgres.js';
import { openSession } from '../../support/project-shop.js';
import { mysqlTarget, open, postgresTarget, sqliteTarget } from './targets.js';

const notes = `create table notes (id integer primary key, body text); insert into notes values (1, 'a'), (2, 'b')`;
const endless = 'with recursive n (i) as (select 1 union all select i from n) select count(*) from n';

function queriesOf({ queries }: Database): Queries {
  if (!queries) throw new Error('It takes no SQL.');
  return queries;
}

/** Past the lexer, so that the database's own guard is what is tested. */
async function rowsOf(database: Database, sql: string, parameters: Value[] = [], stop = new AbortController()) {
  const rows: Value[][] = [];
  for await (const page of queriesOf(database).rows({ sql, parameters }, stop.signal)) rows.push(...page);
  return rows;
}

async function complaint(database: Database, sql: string, params: Row = {}) {
  const queries = queriesOf(database);
  const script = new Script(sql, queries.syntax, params);
  const query = script.bind(script.query());
  return queries.columns(query).then(String, (error) => (query.explain(error) as Error).message);
}

const targets = {
  sqlite: async () => sqliteTarget(notes),
  ...(hasPostgres && { postgres: () => postgresTarget(notes) }),
  ...Object.fromEntries(flavours.map((flavour) => [flavour, () => mysqlTarget(flavour, notes)])),
};

describe.each(Object.entries(targets))("a job's query on %s", (_, target) => {
  it('gives every row in order, with its parameters bound', async () => {
    const { database } = await target();
    const script = new Script(
      `with recursive n (i) as (select 1 union all select i + 1 from n where i < :last) -- :no
       select i, :text as given, ':last' as kept, 9007199254740993 as big from n order by i desc;`,
      queriesOf(database).syntax,
      { last: 3000, text: "'; drop table notes; --" },
    );
    const query = script.bind(script.query());
    expect((await queriesOf(database).columns(query)).map(({ name }) => name)).toEqual(['i', 'given', 'kept', 'big']);
    const rows = await rowsOf(database, query.sql, query.parameters);
    expect(rows.map(([i]) => i)).toEqual(Array.from({ length: 3000 }, (_, index) => 3000 - index));
    expect(rows[0]).toEqual([3000, "'; drop table notes; --", ':last', { decimal: '9007199254740993' }]);
  });

  it('cannot write', async () => {
    const { database, query } = await target();
    for (const sql of [
      'delete from notes returning id',
      'with gone as (delete from notes returning id) select * from gone',
      'select 1) as q) select 1; commit; delete from notes; select * from (select * from (select 1',
    ]) {
      await expect(rowsOf(database, sql)).rejects.toMatchObject({ code: 'bad_input' });
    }
    expect(await query('select id from notes')).toHaveLength(2);
  });

  it("has the database's error placed in the user's text", async () => {
    const { database } = await target();
    expect(await complaint(database, "select '😀', :a,\n  n.bdy from notes n", { a: 1 })).toMatch(
      /n\.bdy.*\(line 2, column 3, at: n\.bdy from notes n\)\.$/,
    );
    expect(await complaint(database, 'select id from notes\nwhere id = 1 and and id = 2')).toMatch(
      /syntax error.*\(line 2, column 18, at: and id = 2\)\.$/,
    );
  });
});

describe("a job's query on SQLite", () => {
  it('keeps text that is not UTF-8', async () => {
    const { database } = sqliteTarget(notes);
    expect(await rowsOf(database, "select cast(x'ff41' as text), x'ff', 1.0, 'é'")).toEqual([
      [{ rawText: 'ff41' }, { bytes: 'ff' }, { float: '1' }, 'é'],
    ]);
  });

  it('holds up no other read, can be stopped, and then holds no lock', async () => {
    const { database, outside } = sqliteTarget(notes);
    const stop = new AbortController();
    const running = rowsOf(database, `${endless}, notes`, [], stop);
    expect(await (await database.table('notes')).find(['id'], [{ id: 2 }])).toEqual([[{ id: 2, body: 'b' }]]);
    stop.abort();
    await expect(running).rejects.toThrow();
    expect(outside.prepare('delete from notes').run().changes).toBe(2);
  });

  it('ends at its time-out', async () => {
    const database = open({ type: 'sqlite', file: sqliteTarget(notes).file, statementTimeoutMs: 200 });
    await expect(rowsOf(database, endless)).rejects.toThrow('stopped after 0.2 s');
  });
});

describe.runIf(hasPostgres)("a job's query on PostgreSQL", () => {
  it('cannot write through a function, and ends at its time-out', async () => {
    const { database, query, url } = await postgresTarget(
      `${notes}; create sequence numbers; create function wipe() returns void language sql as 'delete from notes'`,
    );
    await expect(rowsOf(database, 'select wipe()')).rejects.toThrow('read-only transaction');
    await expect(rowsOf(database, "select nextval('numbers')")).rejects.toThrow('read-only transaction');
    expect(await query('select id from notes')).toHaveLength(2);
    const impatient = open({ type: 'postgres', url, statementTimeoutMs: 500 });
    await expect(rowsOf(impatient, 'select pg_sleep(60)')).rejects.toThrow('stopped after 0.5 s');
  });

  it("reads a time in the database's own zone, and prints it in UTC", async () => {
    const { database } = await postgresTarget(`do $$ begin
      execute format('alter database %I set timezone = ''Asia/Tokyo''', current_database()); end $$`);
    expect(await rowsOf(database, "select ('2026-01-01 09:00' || '')::timestamptz")).toEqual([
      ['2026-01-01 00:00:00+00'],
    ]);
  });

  it.runIf(hasPgBouncer)("leaves no setting or lock in a pooler's session, also when it fails", async () => {
    const pooler = await startPgBouncer((await postgresTarget(notes)).url, 1);
    onTestFinished(() => pooler.stop());
    const application = await openSession('postgres', pooler.url);
    const state = `select pg_backend_pid() as pid, current_setting('search_path') as path,
      current_setting('transaction_read_only') as reads, (select count(*) from pg_cursors) as cursors,
      (select count(*) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory') as locks`;
    const before = await application.query(state);
    const database = open({ type: 'postgres', url: pooler.url });
    const untidy = "select pg_advisory_lock(id), set_config('search_path', 'x', false), 1 / (id - $1) from notes";
    expect(await rowsOf(database, untidy, [0])).toHaveLength(2);
    expect(await application.query(state)).toEqual(before);
    await expect(rowsOf(database, untidy, [2])).rejects.toThrow('division by zero');
    expect(await application.query(state)).toEqual(before);
    await application.close();
  });
});
