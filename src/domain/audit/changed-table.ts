import type { Target } from '../run/definition.js';
import { fieldOf, type Row } from '../value.js';

/** A table as some runs have named it and its rows. One table may have several of these. */
export interface ChangedTable {
  /** The database's name in a row's id. */
  database: string;
  /** Where the runs' connection pointed. */
  address: string;
  name: string;
  /** Its primary key, or without one the job's key. */
  key: string[];
}

export function changedTableOf({ table, database, rowKey }: Target): ChangedTable {
  return { database: database ?? table.identity, address: table.identity, name: table.name, key: rowKey };
}

export function rowIdIn({ database, name, key }: ChangedTable, row: Row): string {
  return JSON.stringify([database, name, ...key.map((field) => fieldOf(row, field))]);
}
