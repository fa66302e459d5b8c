import { fieldOf, type Row } from '../value.js';

/** A table as some runs have named it and its rows. One table may have several of these. */
export interface ChangedTable {
  /** The database's name in a row's id. */
  database: string;
  /** Where the runs' connection pointed. */
  address: string;
  name: string;
  /** Its primary key. Without one, the job's key, or what a cascade has found its rows by. */
  key: string[];
}

export function rowIdUnder({ database, name, key }: Omit<ChangedTable, 'address'>, row: Row): string {
  return JSON.stringify([database, name, ...key.map((field) => fieldOf(row, field))]);
}
