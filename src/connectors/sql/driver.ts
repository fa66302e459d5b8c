import type { Column } from '../../domain/column.js';
import type { Answer, Reference, Store, TableShape, Trigger, Write } from '../../domain/connector.js';
import type { Queries } from '../../domain/sql/queries.js';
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

/** A foreign key of the table with this name, as `describe` takes it. */
export interface Referrer extends Omit<Reference, 'table'> {
  name: string;
  /** This login may not read all of its rows and columns. */
  isHidden?: boolean;
}

/** New rows that all give the same columns, perhaps none. */
export interface Insertion {
  table: Description;
  columns: Column[];
  rows: Row[];
  /** The columns whose values the database must tell, perhaps none. */
  key: Column[];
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
  /** Likewise for a delete, if that takes a stronger lock: no new reference to the row may slip in. */
  deleteLockClause?: string;
  /** Waits for the table's open inserts, where locking a key does not wait for a row that is not committed. */
  awaitInserts?: Statement;
  /** Generated columns that an insert can still give a value, as an undo must. */
  identityColumns?: string[];
  /** Ends the sentence "Rows of TABLE cannot be deleted, because …". */
  whyNoDelete?: string;
  /** Appends the value to `parameters` and returns the SQL that stands for it. */
  bind(value: Value, column: Column, parameters: unknown[]): string;
  /** Stands in for `bind` where the value is compared with the column, and not stored in it. */
  comparand?: Description['bind'];
  /** Throws for a value that the column can hold, as an undo may need, but that nobody should store anew. */
  checkNew?(value: Value, column: Column): void;
  /** In place of `(values …)`: a table of these rows of SQL, whose columns are `column1`, `column2` and so on. */
  rowsSql?(rows: string[][]): string;
  /** In place of a comparison of tuples: the condition that a row's key sorts after that of this row. */
  after?(key: Column[], row: Row): string;
  /** In place of the usual query: from FROM on, the rows that equal one of `wanted`, with its index as `matchIndex`. */
  matching?(fields: string[], wanted: Row[], column: (field: string) => Column): string;
  /** By column, the type that its parameters are cast to, where they must be. */
  casts?: Map<string, string>;
  /** Offered where statements cost round trips. */
  batch?: BatchStatements;
  /** False if the value is plainly not of the column's type, so that no row can hold it. */
  canHold(value: Value, column: Column): boolean;
}

/** Statements for many rows at once. `column` looks a field up, and refuses one that the table lacks. */
export interface BatchStatements {
  /** Gives a row for each key in their order, all null where there is none, and a further one where there are several. */
  select(fields: string[], keys: Row[], lockClause: string, column: (field: string) => Column): Selection;
  /** All of the writes set the same fields. */
  update(writes: readonly Write[], column: (field: string) => Column): Statement;
  delete(keys: Row[], column: (field: string) => Column): Statement;
}

export interface Transaction {
  select(selection: Selection): Promise<Row[]>;
  /** Returns the number of rows changed or deleted. */
  update(statement: Statement): Promise<number>;
  /** Returns the key of each row that it inserted, in their order. It replaces and updates no other row. */
  insert(insertion: Insertion): Promise<Row[]>;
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
  /** Set where a search for more values than this at once is slow. */
  readonly valuesPerQuery?: number;
  readonly queries?: Queries;
  describe(name: string): Promise<Description>;
  tableNames(): Promise<string[]>;
  databaseId?(): Promise<string | null>;
  select(selection: Selection): Promise<Row[]>;
  /** What the column would make of each value, or why it would refuse it. It writes and locks nothing. */
  convert(table: Description, column: Column, values: Value[]): Promise<Answer<Value>[]>;
  /** Those whose parent can be read in full. */
  foreignKeys(table: Description): Promise<ForeignKey[]>;
  /** The foreign keys that refer to the table. */
  referrers(table: Description): Promise<Referrer[]>;
  triggers(table: Description): Promise<Trigger[]>;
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
