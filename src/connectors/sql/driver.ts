import type { Column } from '../../domain/column.js';
import type { Answer, Store, TableShape, Write } from '../../domain/connector.js';
import { type Row, setField, type Value } from '../../domain/value.js';
import type { Dialect } from './condition.js';

export interface Statement {
  sql: string;
  parameters: unknown[];
  /** Set for a statement that runs for every item: it stays prepared while its table has this version. */
  preparedFor?: string;
}

/** A SELECT whose `sql` starts at FROM, because the driver knows how to fetch `columns` exactly. */
export interface Selection extends Statement {
  columns: readonly Column[];
}

/** Columns that a unique index covers in full. */
export interface UniqueKey {
  fields: string[];
  /** By field, the collation that a comparison must name to use this index. */
  collations?: Map<string, string>;
}

/** The table's columns `from` refer to the parent's columns `to`, pair by pair. */
export interface ForeignKey {
  parent: string;
  quotedParent: string;
  from: string[];
  to: string[];
}

export interface Description extends Pick<Store, 'hidesRows'> {
  shape: TableShape;
  /** The table's name as SQL. */
  quotedName: string;
  /** The primary key comes first. */
  uniqueKeys: UniqueKey[];
  /** Changes whenever statements prepared for the table become unfit. */
  version: string;
  updateVerb: string;
  /** A condition that fails its statement outside our transactions, for a write that is sent before its begin is answered. */
  inTransaction?: string;
  /** Makes a SELECT lock its rows. */
  lockClause: string;
  /** Appends the value to `parameters` and returns the SQL that stands for it. */
  bind(value: Value, column: Column, parameters: unknown[]): string;
  /** Offered where statements cost round trips. */
  batch?: BatchStatements;
  /** False if the value is plainly not of the column's type, so that no row can hold it. */
  canHold(value: Value, column: Column): boolean;
}

/** Statements for many rows at once. `column` looks a field up, and refuses one that the table lacks. */
export interface BatchStatements {
  /** Gives a row for each key in their order, all null where there is none, and a further one where there are several. */
  select(fields: string[], keys: Row[], locks: boolean, column: (field: string) => Column): Selection;
  /** All of the writes set the same fields. */
  update(writes: readonly Write[], column: (field: string) => Column): Statement;
}

export interface Transaction {
  select(selection: Selection): Promise<Row[]>;
  /** Returns the number of rows changed. */
  update(statement: Statement): Promise<number>;
  /** Exactly one of `commit` and `rollback` is called, once. */
  commit(): Promise<void>;
  rollback(): Promise<void>;
  /** Offered where calls need not wait for each other's answers: commits, and at once gives the next transaction. */
  chain?(): [commit: Promise<void>, next: Transaction];
}

/** What differs between databases. Methods throw `Refused` when they certainly had no effect. */
export interface Driver {
  readonly dialect: Dialect;
  /** How many transactions it can have open. */
  readonly mostAtOnce: number;
  describe(name: string): Promise<Description>;
  tableNames(): Promise<string[]>;
  databaseId?(): Promise<string | null>;
  select(selection: Selection): Promise<Row[]>;
  /** What the column would make of each value, or why it would refuse it. It writes and locks nothing. */
  convert(table: Description, column: Column, values: Value[]): Promise<Answer<Value>[]>;
  /** Those whose parent can be read in full. */
  foreignKeys(table: Description): Promise<ForeignKey[]>;
  begin(): Promise<Transaction>;
  close(): Promise<void>;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function toRow(columns: readonly Column[], valueAt: (index: number) => Value): Row {
  const row: Row = {};
  for (const [index, { name }] of columns.entries()) setField(row, name, valueAt(index));
  return row;
}
