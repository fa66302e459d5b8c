import type { Column } from '../../domain/column.js';
import type { Answer, Database, Trigger } from '../../domain/connector.js';
import type { Queries } from '../../domain/sql/queries.js';
import type { Row, Value } from '../../domain/value.js';
import { defaultLockTimeoutMs } from '../sql/config.js';
import type { Description, Driver, ForeignKey, Insertion, Referrer, Selection, Transaction } from '../sql/driver.js';
import { sqlDatabase } from '../sql/table.js';
import { databaseIdOf, foreignKeysOf, listTables, referrersOf, triggersOf } from './catalogue.js';
import { mysqlDialect } from './condition.js';
import { describeTable } from './describe.js';
import { insertRows } from './insert.js';
import { mostConnections, Pool } from './pool.js';
import { convertValues } from './predict.js';
import { MysqlQueries } from './queries.js';
import type { Timeouts } from './server.js';
import type { Session } from './session.js';
import type { Address } from './url.js';

export function openMysql(settings: { address: Address } & Partial<Timeouts>): Database {
  const { lockTimeoutMs = defaultLockTimeoutMs, statementTimeoutMs = 30_000, idleTimeoutMs = 10_000 } = settings;
  return sqlDatabase(new MysqlDriver(new Pool(settings.address, { lockTimeoutMs, statementTimeoutMs, idleTimeoutMs })));
}

class MysqlDriver implements Driver {
  readonly dialect = mysqlDialect;
  readonly mostAtOnce = mostConnections;
  readonly valuesPerQuery = 500;
  readonly queries: Queries;

  constructor(private readonly pool: Pool) {
    this.queries = new MysqlQueries(pool);
  }

  describe(name: string): Promise<Description> {
    return this.read((session) => describeTable(session, name));
  }

  tableNames(): Promise<string[]> {
    return this.read(async (session) => (await listTables(session, null)).map((table) => table.spellings[0]));
  }

  databaseId(): Promise<string | null> {
    return this.read(databaseIdOf);
  }

  select(selection: Selection): Promise<Row[]> {
    return this.read((session) => session.select(selection));
  }

  convert(table: Description, column: Column, values: Value[]): Promise<Answer<Value>[]> {
    return this.read((session) => convertValues(session, table, column, values));
  }

  foreignKeys({ shape }: Description): Promise<ForeignKey[]> {
    return this.read((session) => foreignKeysOf(session, shape.name));
  }

  referrers({ shape }: Description): Promise<Referrer[]> {
    return this.read((session) => referrersOf(session, shape.name));
  }

  triggers({ shape }: Description): Promise<Trigger[]> {
    return this.read((session) => triggersOf(session, shape.name));
  }

  async begin(): Promise<Transaction> {
    const session = await this.pool.session();
    await session.run({ sql: 'start transaction', parameters: [] }).catch(async (error: unknown) => {
      await session.rollback();
      throw error;
    });
    return Object.assign(session, { insert: (insertion: Insertion) => insertRows(session, insertion) });
  }

  async close(): Promise<void> {
    this.pool.close();
  }

  private async read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.pool.session();
    return work(session).finally(() => session.release());
  }
}
