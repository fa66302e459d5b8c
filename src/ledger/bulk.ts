import { CompiledQuery, type RawBuilder, sql } from 'kysely';
import { isSqlite, onSqlite } from './sqlite-work.js';
import type { Db, Tables } from './tables.js';

export type ColumnTypes<Row> = { [Column in keyof Row]: 'text' | 'integer' };

/**
 * Rows as a table `given` in a PostgreSQL query, with one parameter for each column from `$first` on. An array's syntax
 * would have every quote of the JSON escaped. Our columns hold JSON, numbers and plain words, so no control character.
 */
export function givenSql<Row>(types: ColumnTypes<Row>, first: number): string {
  const arrays = Object.values(types).map(
    (type, index) => `(select string_to_array($${first + index}, chr(30), chr(31))::${type}[])`,
  );
  return `unnest(${arrays.join(', ')}) as given (${Object.keys(types).join(', ')})`;
}

export function givenParameters<Row>(types: ColumnTypes<Row>, rows: readonly Row[]): string[] {
  return (Object.keys(types) as (keyof Row)[]).map((column) => rows.map((row) => row[column] ?? '\x1f').join('\x1e'));
}

type Page = 'items' | 'changes';

const columnsOf: { [Table in Page]: ColumnTypes<Omit<Tables[Table], 'run_id'>> } = {
  items: {
    position: 'integer',
    key: 'text',
    row_id: 'text',
    version: 'integer',
    state: 'text',
    due: 'integer',
    turn: 'integer',
    facts: 'text',
    frozen: 'text',
    effect_id: 'text',
  },
  changes: {
    draft: 'integer',
    position: 'integer',
    kind: 'text',
    conflict: 'integer',
    facts: 'text',
    newcomer: 'text',
  },
};

/** Inserts a page of one run's rows, with a statement that stays prepared whatever their number. */
export async function insertAll<Table extends Page>(
  db: Db,
  table: Table,
  rows: readonly Tables[Table][],
): Promise<void> {
  const runId = rows[0]?.run_id;
  if (runId === undefined) return;
  const types = columnsOf[table] as ColumnTypes<Tables[Table]>;
  const columns = Object.keys(types) as (keyof Tables[Table])[];
  const insert = `insert into ${table} (run_id, ${columns.join(', ')})`;
  if (isSqlite(db)) {
    return onSqlite(db, (prepare) => {
      const statement = prepare(`${insert} values (?${', ?'.repeat(columns.length)})`);
      for (const row of rows) statement.run(runId, ...columns.map((column) => row[column]));
    });
  }
  const text = `${insert} select $1, * from ${givenSql(types, 2)}`;
  await db.executeQuery(CompiledQuery.raw(text, [runId, ...givenParameters(types, rows)]));
}

/** `column in (…)`, as one parameter. */
export function isAmong(db: Db, column: string, values: readonly (string | number)[]): RawBuilder<boolean> {
  if (isSqlite(db)) return sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`;
  return sql`${sql.ref(column)} = any(${values})`;
}
