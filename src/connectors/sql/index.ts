import type { Database } from '../../domain/connector.js';
import { PostgresDriver, type PostgresSettings } from '../postgres/driver.js';
import { SqliteDriver, type SqliteSettings } from '../sqlite/driver.js';
import { reading } from './refused.js';
import { SqlTable } from './table.js';

export type DatabaseSettings = SqliteSettings | PostgresSettings;

/** Loads its driver and connects on first use, and connects anew after a fault. */
export function openDatabase(settings: DatabaseSettings): Database {
  const driver = settings.type === 'sqlite' ? new SqliteDriver(settings) : new PostgresDriver(settings);
  return {
    table: (name) => reading(async () => new SqlTable(driver, await driver.describe(name))),
    tableNames: () => reading(() => driver.tableNames()),
    close: () => driver.close(),
  };
}
