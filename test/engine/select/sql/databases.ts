import type { Syntax } from '../../../../src/domain/sql/queries.js';
import { mysqlTarget, postgresTarget, sqliteTarget } from '../../../connectors/sql/targets.js';
import { type Flavour, flavours } from '../../../support/mysql.js';
import { hasPostgres } from '../../../support/postgres.js';

/** A new database, with a session of the test's own. */
export interface TestDatabase {
  settings: { type: string } & Record<string, unknown>;
  exec(sql: string): Promise<unknown>;
  query(sql: string): Promise<Record<string, unknown>[]>;
  /** Every row, with every digit and type that the database tells apart. */
  dump(table: string): Promise<unknown[]>;
}

interface Kind {
  name: string;
  syntax: Syntax;
  create(setup: string): Promise<TestDatabase>;
}

const sqlite: Kind = {
  name: 'SQLite',
  syntax: 'sqlite',
  async create(setup) {
    const { file, outside, query } = sqliteTarget(setup);
    return {
      settings: { type: 'sqlite', file },
      exec: async (sql) => outside.exec(sql),
      query: async (sql) => query(sql),
      dump: async (table) => outside.prepare(`select * from ${table} order by 1, 2`).safeIntegers().all(),
    };
  },
};

const postgres: Kind = {
  name: 'PostgreSQL',
  syntax: 'postgres',
  async create(setup) {
    const { url, query } = await postgresTarget(setup);
    const dump = (table: string) => query(`select whole::text from ${table} as whole order by whole`);
    return { settings: { type: 'postgres', url }, exec: query, query, dump };
  },
};

function mysql(name: Flavour): Kind {
  async function create(setup: string): Promise<TestDatabase> {
    const { url, query } = await mysqlTarget(name, setup);
    const dump = (table: string) => query(`select * from ${table} order by 1, 2`);
    return { settings: { type: 'mysql', url }, exec: query, query, dump };
  }
  return { name, syntax: 'mysql', create };
}

export const databases: Kind[] = [sqlite, ...(hasPostgres ? [postgres] : []), ...flavours.map(mysql)];
