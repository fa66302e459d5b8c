import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Value } from '../../../src/domain/value.js';
import { hasPostgres } from '../../support/postgres.js';
import {
  accepted,
  change,
  itemRefusal,
  lastingFault,
  open,
  passingFault,
  postgresTarget,
  scanAll,
  startChange,
} from '../sql/targets.js';

const original = [
  { id: 1, v: 'a', n: 0 },
  { id: 2, v: 'b', n: 0 },
];

const trigger = (when: string, body: string) => `
  create function guard() returns trigger language plpgsql as $$ begin ${body}; end $$;
  create trigger guard ${when} update on t for each row when (pg_trigger_depth() = 0) execute function guard()`;

const ourConnections = "from pg_stat_activity where application_name = 'holdpoint' and datname = current_database()";

/** Stands between the connector and the test's server, and can cut the line just as a commit is answered. */
async function relayTo(url: string) {
  const relayed = new URL(url);
  const serverPort = Number(relayed.port);
  const relay = createServer((client) => {
    const server = connect(serverPort, '127.0.0.1');
    for (const socket of [client, server]) socket.on('error', () => {});
    client.pipe(server);
    server.on('data', (data) => (data.includes('COMMIT') ? client.destroy() : client.write(data)));
    client.on('close', () => server.destroy());
    server.on('close', () => client.destroy());
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => void relay.close());
  relayed.port = String((relay.address() as AddressInfo).port);
  return { url: relayed.href, relay };
}

describe.runIf(hasPostgres)('PostgreSQL refusals', () => {
  let roles = 0;

  async function setUp(more = '', timeouts = {}) {
    const target = await postgresTarget(
      `create table t (id int primary key, v varchar(3), n int); insert into t values (1, 'a', 0), (2, 'b', 0); ${more}`,
      timeouts,
    );
    const rows = () => target.query('select * from t order by id');
    return { ...target, rows, table: await target.database.table('t') };
  }

  async function setUpAsClerk(more: string) {
    const role = `clerk_${++roles}`;
    const target = await setUp(`create role ${role} login; ${more}`);
    const url = target.url.replace('postgres@', `${role}@`);
    return { ...target, table: await open({ type: 'postgres', url }).table('t') };
  }

  test.each<[string, string, Record<string, Value>]>([
    ['text that is too long', '', { v: 'abcd' }],
    ['text with NUL', '', { v: 'a\0' }],
    ['text that is not UTF-8', '', { v: { rawText: 'fc' } }],
    ['a fraction in an integer', '', { n: 1.5 }],
    ['a unique column', 'alter table t add unique (v)', { v: 'b' }],
    ['a deferred constraint', 'alter table t add unique (v) deferrable initially deferred', { v: 'b' }],
    ['a trigger that raises', trigger('before', "raise 'no'"), { v: 'x' }],
    ['a trigger with its own code', trigger('after', "raise 'no' using errcode = 'ZZ001'"), { v: 'x' }],
    ['a trigger that returns null', trigger('before', 'return null'), { v: 'x' }],
  ])('refuses the item for %s', async (_, schema, values) => {
    const { table, rows } = await setUp(schema);
    expect(await change(table, { id: 1 }, values)).toMatchObject(itemRefusal);
    expect(await rows()).toEqual(original);
    expect(await scanAll(table, ['id'])).toEqual(original);
  });

  test('reads back what an AFTER trigger stored', async () => {
    const { table } = await setUp(trigger('after', 'update t set v = upper(v) where id = new.id; return null'));
    expect(accepted(await change(table, { id: 1 }, { v: 'x' }))).toEqual({ v: 'X' });
  });

  test('refuses the item for row security', async () => {
    const { table, rows } = await setUpAsClerk(`grant all on t to public; alter table t enable row level security;
      create policy some_rows on t using (id = 1) with check (v <> 'x')`);
    expect(await change(table, { id: 1 }, { v: 'x' })).toMatchObject(itemRefusal);
    expect(await change(table, { id: 2 }, { v: 'y' })).toMatchObject(itemRefusal);
    expect(await rows()).toEqual(original);
  });

  test('blames the connection for a missing privilege, until it is granted', async () => {
    const { table, query } = await setUpAsClerk('grant select on t to public');
    expect(await change(table, { id: 1 }, { v: 'x' })).toMatchObject(lastingFault);
    await query('grant update on t to public');
    accepted(await change(table, { id: 1 }, { v: 'x' }));
  });

  test('blames the connection for a read-only database', async () => {
    const { table } = await setUp(`do $$ begin
      execute format('alter database %I set default_transaction_read_only = on', current_database()); end $$`);
    expect(await change(table, { id: 1 }, { v: 'x' })).toMatchObject(lastingFault);
  });

  test.each(['drop table t', 'alter table t drop column v'])('blames the connection after %s', async (sql) => {
    const { table, query } = await setUp();
    await query(sql);
    expect(await change(table, { id: 1 }, { v: 'x' })).toMatchObject(lastingFault);
  });

  test('gives up on a slow statement, for now', async () => {
    const { table } = await setUp(trigger('before', 'perform pg_sleep(60)'), { statementTimeoutMs: 1000 });
    expect(await change(table, { id: 1 }, { v: 'x' })).toMatchObject(passingFault);
  });

  test('lets others refer to a locked row', async () => {
    const { table, query } = await setUp('create table child (id int references t)');
    await startChange(table, { id: 1 }, { v: 'x' });
    await query("set lock_timeout = '5s'; insert into child values (1)");
  });

  test('takes the lock from a frozen worker, whose commit is then refused', async () => {
    const { table, rows } = await setUp('', { idleTimeoutMs: 1000, lockTimeoutMs: 20_000 });
    const frozen = await startChange(table, { id: 1 }, { v: 'x' });
    const successor = accepted(await table.lock([{ id: 1 }]));
    expect(successor.rows).toEqual([original[0]]);
    await successor.rollback();
    expect(await frozen.commit()).toMatchObject(passingFault);
    expect(await rows()).toEqual(original);
  });

  test('survives the end of idle and of busy connections', async () => {
    const { table, query, rows } = await setUp();
    const locked = await startChange(table, { id: 1 }, { v: 'x' });
    await scanAll(table, ['id']);
    await query(`select pg_terminate_backend(pid) ${ourConnections}`);
    await expect.poll(() => query(`select pid ${ourConnections}`), { timeout: 20_000 }).toEqual([]);
    expect(await locked.write({ id: 1 }, { v: 'y' })).toMatchObject(passingFault);
    await locked.rollback();
    expect(await rows()).toEqual(original);
    accepted(await change(table, { id: 1 }, { v: 'z' }));
  });

  test('throws when the answer to a commit is lost', async () => {
    const { url, rows } = await setUp();
    const table = await open({ type: 'postgres', url: (await relayTo(url)).url }).table('t');
    await expect(change(table, { id: 1 }, { v: 'x' })).rejects.toThrow(/did not say whether it committed/);
    expect((await rows())[0]?.v).toBe('x');
  });

  test('tells a server that is down from a wrong address, and shows no password', async () => {
    const { url } = await setUp();
    const down = await relayTo(url);
    await once(down.relay.close(), 'close');
    const withPassword = (address: string, password: string) => address.replace('@', `:${password}@`);
    for (const [address, code] of [
      [withPassword(down.url, 'hunter2'), 'unreachable'],
      [withPassword(`${url}_missing`, 'hunter2'), 'bad_input'],
      [withPassword(url.replace('postgres@', 'stranger@'), 'hunter2'), 'bad_input'],
      [withPassword(url, '12/hunter2'), 'bad_input'],
      [withPassword(url, '12?hunter2'), 'bad_input'],
      [withPassword(url.replace(/:\d+/, ':port'), 'hunter2'), 'bad_input'],
    ] as const) {
      const error = await open({ type: 'postgres', url: address })
        .tableNames()
        .catch((thrown) => thrown);
      expect(error, address).toMatchObject({ code });
      expect(inspect(error)).not.toContain('hunter2');
    }
  });
});
