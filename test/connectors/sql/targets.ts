import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { openMysql } from '../../../src/connectors/mysql/driver.js';
import { readUrl } from '../../../src/connectors/mysql/url.js';
import { openPostgres } from '../../../src/connectors/postgres/driver.js';
import { openSqlite } from '../../../src/connectors/sqlite/driver.js';
import type { Answer, Table } from '../../../src/domain/connector.js';
import type { Row } from '../../../src/domain/value.js';
import { connectMysql, createMysqlDatabase, type Flavour } from '../../support/mysql.js';
import { createDatabase } from '../../support/postgres.js';

export const itemRefusal = { ok: false, refusal: { scope: 'item', temporary: false } };
export const lastingFault = { ok: false, refusal: { scope: 'connection', temporary: false } };
export const passingFault = { ok: false, refusal: { scope: 'connection', temporary: true } };

type Settings =
  ({ type: 'sqlite' } & Parameters<typeof openSqlite>[0]) | ({ type: 'postgres' } & Parameters<typeof openPostgres>[0]);

export function open(settings: Settings) {
  const database = settings.type === 'sqlite' ? openSqlite(settings) : openPostgres(settings);
  onTestFinished(() => database.close());
  return database;
}

/** A new file, the connector on it, and an independent connection to check it with. */
export function sqliteTarget(setup: string, lockTimeoutMs?: number) {
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-sqlite-'));
  const file = join(folder, 'target.db');
  const outside = new Sqlite(file, { timeout: 0 });
  onTestFinished(() => {
    outside.close();
    rmSync(folder, { recursive: true });
  });
  outside.exec(`pragma synchronous = off; ${setup}`);
  const query = (sql: string) => outside.prepare(sql).all() as Row[];
  return { file, outside, query, database: open({ type: 'sqlite', file, lockTimeoutMs }) };
}

/** The counterpart of `sqliteTarget`. */
export async function postgresTarget(setup: string, timeouts = {}) {
  const url = await createDatabase();
  const outside = new pg.Client(url);
  await outside.connect();
  onTestFinished(() => outside.end());
  await outside.query(setup);
  const query = async (sql: string) => (await outside.query(sql)).rows as Row[];
  return { url, query, database: open({ type: 'postgres', url, ...timeouts }) };
}

export function mysqlAt(url: string, timeouts = {}) {
  const address = readUrl(url, resolve);
  if (typeof address === 'string') throw new Error(address);
  return openMysql({ address, ...timeouts });
}

export async function mysqlTarget(flavour: Flavour, setup: string, timeouts = {}) {
  const url = await createMysqlDatabase(flavour);
  const { query, end } = await connectMysql(url);
  const database = mysqlAt(url, timeouts);
  onTestFinished(() => database.close().then(end));
  await query(setup);
  return { url, query, database };
}

export function accepted<T>(answer: Answer<T>): T {
  if (!answer.ok) throw new Error(`Refused: ${answer.refusal.cause}`);
  return answer.value;
}

/** Locks, writes and commits as the engine does. Gives the first refusal, or what was stored. */
export async function change(table: Table, key: Row, values: Row): Promise<Answer<Row>> {
  const locked = await table.lock([key]);
  if (!locked.ok) return locked;
  const written = await locked.value.write(key, values);
  const committed = written.ok ? await locked.value.commit() : written;
  await locked.value.rollback();
  return committed.ok ? written : committed;
}

/** Leaves the write uncommitted. */
export async function startChange(table: Table, key: Row, values: Row) {
  const locked = accepted(await table.lock([key]));
  accepted(await locked.write(key, values));
  return locked;
}

export async function scanAll(table: Table, key: string[], limit = 2) {
  const rows: Row[] = [];
  for (;;) {
    const page = await table.scan({ where: null, key, after: rows.at(-1) ?? null, limit });
    rows.push(...page);
    if (page.length < limit) return rows;
  }
}
