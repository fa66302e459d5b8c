import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Answer, LockedRows } from '../../../src/domain/connector.js';
import type { JobInput } from '../../../src/domain/run/job.js';
import { decideCommand } from '../../../src/engine/run-state.js';
import { overriding } from '../../support/overriding.js';
import { createDatabase, type Dialect, dialects, until } from '../../support/project.js';
import { openSession } from '../../support/project-shop.js';
import { bareEngine } from '../select/sql/bare-engine.js';

const copy: JobInput = {
  select: { from: 'shop.goods', all: true },
  insert: { into: 'shop.copies', values: { name: '{{ name }}' } },
};
const remove: JobInput = { select: { from: 'shop.goods', all: true }, delete: { cascade: true } };

type AtCommit = (rows: LockedRows) => ReturnType<LockedRows['commit']>;

const death = new Error('The worker is gone.');
const deaths: Record<string, AtCommit> = {
  before: () => Promise.reject(death),
  after: (rows) => rows.commit().then(() => Promise.reject(death)),
};

/** A trigger logs each insert and delete in `goods` and `copies`. The second takes the same name twice. */
function schemaFor(dialect: Dialect): string {
  const key = dialect === 'postgres' ? 'integer generated always as identity primary key' : 'integer primary key';
  const triggers = ['goods', 'copies'].flatMap((table) =>
    Object.entries({ insert: "'+' || new.name", delete: "'-' || old.name" }).map(([event, line]) => {
      const [name, body] = [`${table}_${event}`, `insert into log (line) values (${line});`];
      const trigger = `create trigger ${name} after ${event} on ${table} for each row`;
      return dialect === 'sqlite'
        ? `${trigger} begin ${body} end;`
        : `create function ${name}() returns trigger language plpgsql as $$ begin ${body} return null; end $$;
           ${trigger} execute function ${name}();`;
    }),
  );
  return `
    create table log (id ${key}, line text);
    create table copies (id ${key}, name text);
    create table goods (id ${key}, name text);
    create table parts (id ${key}, good integer references goods on delete cascade);
    create table labels (id ${key}, good integer references goods on delete set null);
    insert into goods (name) values ('a'), ('b');
    insert into parts (good) values (1), (1), (2);
    insert into labels (good) values (1), (2);
    ${triggers.join('')}`;
}

async function setUp(dialect: Dialect) {
  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-whole-rows-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const location = dialect === 'sqlite' ? join(directory, 'shop.db') : await createDatabase();
  const shop = await openSession(dialect, location);
  onTestFinished(() => shop.close());
  await shop.exec(schemaFor(dialect));
  const place = dialect === 'sqlite' ? { file: location } : { url: location };
  const engine = await bareEngine({ type: dialect, lockTimeout: '60s', ...place });

  const waiting: AtCommit[] = [];
  const watched = (locked: Answer<LockedRows>): Answer<LockedRows> => {
    if (!locked.ok) return locked;
    const rows = locked.value;
    const commit = rows.commit.bind(rows);
    rows.commit = () => waiting.shift()?.(overriding(rows, { commit })) ?? commit();
    rows.commitAndTry = undefined;
    return locked;
  };
  const { connections } = engine.context;
  const open = connections.table.bind(connections);
  connections.table = async (ref) => {
    const table = await open(ref);
    return overriding(table, { lock: (...args) => table.lock(...args).then(watched) });
  };
  return {
    ...engine,
    shop,
    atNextCommit: (act: AtCommit) => waiting.push(act),
    dump: async () => {
      const tables = [];
      for (const name of ['goods', 'parts', 'labels', 'copies'])
        tables.push(await shop.query(`select * from ${name} order by id`));
      return tables;
    },
    log: async () => (await shop.query('select line from log order by id')).map(({ line }) => line).join(' '),
  };
}

describe.each(dialects)('a worker that never reports its commit, on %s', (dialect) => {
  it.each(Object.entries(deaths))('makes no insert, delete or undo twice if it dies %s it', async (_, die) => {
    const { undo, drive, preview, approve, atNextCommit, dump, log } = await setUp(dialect);
    const original = await dump();
    for (const job of [copy, remove]) {
      const { id } = await preview(job);
      atNextCommit(die);
      await expect(approve(id)).rejects.toThrow(death.message);
      expect(await drive(id)).toMatchObject({ clean: true, live: 2, counts: { done: 2 } });
      atNextCommit(die);
      await expect(undo(id)).rejects.toThrow(death.message);
      expect(await drive(id)).toMatchObject({ clean: true, live: 0, counts: { undone: 2 } });
      expect(await dump()).toEqual(original);
    }
    expect(await log()).toBe('+a +b -b -a -a -b +b +a');
  });
});

it("leaves alone the row to which SQLite gives a lost insert's key", async () => {
  const { shop, undo, drive, preview, approve, atNextCommit, log } = await setUp('sqlite');
  const { id } = await preview(copy);
  atNextCommit(() => Promise.reject(death));
  await expect(approve(id)).rejects.toThrow(death.message);
  await shop.exec("insert into copies (name) values ('theirs')");
  expect(await drive(id)).toMatchObject({ clean: false, counts: { done: 1, conflict: 1 } });
  expect(await undo(id)).toMatchObject({ clean: false, counts: { undone: 1, conflict: 1 } });
  expect(await log()).toBe('+theirs +b -b');
});

it('counts a delete as done whose undo is called off after a conflict', async () => {
  const { shop, run, undo, correct, context, log } = await setUp('sqlite');
  const { id } = await run(remove);
  await shop.exec("insert into goods values (1, 'theirs')");
  expect(await undo(id)).toMatchObject({ counts: { undone: 1, conflict: 1 } });
  await shop.exec('delete from goods where id = 1');
  await decideCommand(context.ledger, { id: 'retry', actor: 'ana', runId: id, type: 'retry', seen: null });
  expect(await correct(id, { include: 'id = 1' })).toMatchObject({
    clean: true,
    live: 1,
    counts: { done: 1, undone: 1 },
  });
  expect(await log()).toBe('-a -b +theirs +b -theirs');
});

describe.runIf(dialects.includes('postgres'))('a worker that is frozen between its intent and its commit', () => {
  it('is waited for on PostgreSQL, where nobody can see or lock the row that it has inserted', async () => {
    const { shop, drive, preview, approve, atNextCommit, log } = await setUp('postgres');
    const { id } = await preview(copy);
    let thaw: (() => void) | undefined;
    atNextCommit((rows) => new Promise<void>((resolve) => (thaw = resolve)).then(() => rows.commit()));
    const frozen = approve(id).catch(() => null);
    await until(() => thaw);

    const successor = drive(id);
    const waits = `select from pg_locks where not granted and database = (select oid from pg_database where datname = current_database())`;
    await until(async () => (await shop.query(waits)).length > 0 || (await log()));
    thaw?.();
    await Promise.allSettled([frozen, successor]);
    expect(await drive(id)).toMatchObject({ clean: true, live: 2, counts: { done: 2 } });
    expect(await log()).toBe('+a +b');
  });
});
