import { resolve } from 'node:path';
import { Mutex, withTimeout } from 'async-mutex';
import type Sqlite from 'better-sqlite3';
import type { Column } from '../../domain/column.js';
import type { Answer, Database, Trigger } from '../../domain/connector.js';
import type { Row, Value } from '../../domain/value.js';
import { defaultLockTimeoutMs } from '../sql/config.js';
import type { Description, Driver, ForeignKey, Referrer, Selection, Transaction } from '../sql/driver.js';
import { connectionRefused, databaseClosed } from '../sql/refused.js';
import { sqlDatabase } from '../sql/table.js';
import { sqliteDialect } from './condition.js';
import { referrersOf, triggersOf } from './dependents.js';
import { describeTable, listTables } from './describe.js';
import { identityOf, SqliteFile } from './file.js';
import { isBusy, whenUnlocked } from './lock.js';
import { convertValue, foreignKeysOf, isStrict } from './predict.js';
import { SqliteQueries } from './queries.js';
import { locked, toRefused } from './refusals.js';
import { SqliteTransaction } from './transaction.js';

interface SqliteSettings {
  file: string;
  lockTimeoutMs?: number;
  statementTimeoutMs?: number;
}

export function openSqlite(settings: SqliteSettings): Database {
  return sqlDatabase(new SqliteDriver(settings));
}

/** All callers share one handle behind a mutex, so that none sees another's uncommitted write. */
class SqliteDriver implements Driver {
  readonly dialect = sqliteDialect;
  readonly mostAtOnce = 1;
  readonly queries: SqliteQueries;
  private readonly path: string;
  private readonly lockTimeoutMs: number;
  private readonly mutex = new Mutex();
  private library: typeof Sqlite | undefined;
  private file: SqliteFile | undefined;
  private closed = false;

  constructor(settings: SqliteSettings) {
    this.path = resolve(settings.file);
    this.lockTimeoutMs = settings.lockTimeoutMs ?? defaultLockTimeoutMs;
    const { statementTimeoutMs = 30_000 } = settings;
    this.queries = new SqliteQueries((work) => this.read(work), this.lockTimeoutMs, statementTimeoutMs);
  }

  describe(name: string): Promise<Description> {
    return this.read((file) => describeTable(file, name));
  }

  tableNames(): Promise<string[]> {
    return this.read((file) => listTables(file).map((table) => table.name));
  }

  select(selection: Selection): Promise<Row[]> {
    return this.read((file) => file.select(selection));
  }

  async convert(table: Description, column: Column, values: Value[]): Promise<Answer<Value>[]> {
    const strict = await this.read((file) => isStrict(file, table));
    return Promise.all(values.map((value) => convertValue(value, column, strict)));
  }

  foreignKeys(table: Description): Promise<ForeignKey[]> {
    return this.read((file) => foreignKeysOf(file, table));
  }

  referrers(table: Description): Promise<Referrer[]> {
    return this.read((file) => referrersOf(file, table));
  }

  triggers(table: Description): Promise<Trigger[]> {
    return this.read((file) => triggersOf(file, table));
  }

  begin(): Promise<Transaction> {
    return this.acquire((file, release) => new SqliteTransaction(file, release, this.lockTimeoutMs));
  }

  async close(): Promise<void> {
    this.closed = true;
    this.file?.close();
  }

  private read<T>(work: (file: SqliteFile) => T): Promise<T> {
    return this.acquire((file, release) => {
      const result = work(file);
      release();
      return result;
    });
  }

  /** Waits for the mutex and for the file's lock under one time-out. If `work` returns, it must call `release`. */
  private async acquire<T>(work: (file: SqliteFile, release: () => void) => T): Promise<T> {
    this.library ??= (await import('better-sqlite3')).default;
    const library = this.library;
    const deadline = performance.now() + this.lockTimeoutMs;
    const release = await withTimeout(this.mutex, this.lockTimeoutMs)
      .acquire()
      .catch(() => Promise.reject(locked(this.path)));
    try {
      return await whenUnlocked(() => work(this.currentFile(library), release), deadline - performance.now());
    } catch (error) {
      // A handle keeps some faults, such as having been opened read-only, after they are repaired.
      if (!isBusy(error)) this.file?.close();
      release();
      throw toRefused(error, this.path);
    }
  }

  private currentFile(library: typeof Sqlite): SqliteFile {
    if (this.closed) throw databaseClosed();
    if (this.file?.isCurrent()) return this.file;
    this.file?.close();
    if (identityOf(this.path) === null) throw connectionRefused(`The database file ${this.path} does not exist.`);
    this.file = new SqliteFile(library, this.path);
    return this.file;
  }
}
