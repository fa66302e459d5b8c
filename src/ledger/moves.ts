// The one place that changes an item's state. Each change writes the item and its journal line together.
import { CompiledQuery } from 'kysely';
import type { Move } from '../domain/run/item.js';
import type { Run } from '../domain/run/run.js';
import { turnOf } from '../domain/run/write-order.js';
import { type ColumnTypes, givenParameters, givenSql } from './bulk.js';
import { indexRelatedOnSqlite, indexRelatedSql, type RelatedRow, relatedRowsOf } from './row-index.js';
import { factsOf } from './rows.js';
import { isSqlite, onSqlite } from './sqlite-work.js';
import type { Db, Tables } from './tables.js';

/** A statement that must return a row for the moves to be written. $1 is the run's id, $2 the time, $3… are `values`. */
interface Precondition {
  sql: string;
  values: unknown[];
}

const runExists: Precondition = { sql: 'select id from runs where id = $1', values: [] };

/** The item has not moved since it was read, and the move opens no second intent on its row. */
export function mayMove({ from, to }: Move): Precondition {
  const opensIntent = to.state === 'started' && from.state !== 'started';
  return {
    sql: `select run_id as id from items where run_id = $1 and position = $3 and version = $4
      and not exists (select 1 from items other where other.row_id = $5 and other.state = 'started')`,
    values: [from.position, from.version, opensIntent ? to.rowId : null],
  };
}

/** The JSON that a run was read from or saved as. */
export const storedAs = new WeakMap<Run, string>();

/** A change that was worked out from a cached copy of the run. It makes no event. */
export interface Advance {
  from: Run;
  to: Run;
  moves: readonly Move[];
}

/** Commits the change if the run and its items are still as cached. Otherwise it returns false, with nothing changed. */
export async function advance(db: Db, at: string, { from, to, moves }: Advance): Promise<boolean> {
  const [cached, facts] = [storedAs.get(from), JSON.stringify(to)];
  if (cached === undefined) return false;
  const sql = 'update runs set facts = $4, updated_at = $2 where id = $1 and facts = $3 returning id';
  const isWritten = await writeMoves(db, to.id, at, moves, { sql, values: [cached, facts] }).catch((error: unknown) => {
    if (breaksConstraint(error)) return false;
    throw error;
  });
  if (isWritten) storedAs.set(to, facts);
  return isWritten;
}

/** 23502 and 23505 are PostgreSQL's `not_null_violation` and `unique_violation`. */
function breaksConstraint(error: unknown): boolean {
  return error instanceof Error && 'code' in error && /^(2350[25]|SQLITE_CONSTRAINT)/.test(String(error.code));
}

/** `row_id` is null unless it changes, as when an insert learns its key. */
type MoveRow = Omit<Tables['items'], 'run_id' | 'key' | 'frozen' | 'effect_id'> & { entry: string };

const types: ColumnTypes<MoveRow> = {
  position: 'integer',
  version: 'integer',
  state: 'text',
  due: 'integer',
  turn: 'integer',
  facts: 'text',
  row_id: 'text',
  entry: 'text',
};

/**
 * Writes all moves or none, in one round trip. It returns false if the precondition does not hold.
 * Whatever that is, the database refuses a stale move and a second intent on a row: the first would set the item's
 * version to null, and the second breaks a unique index.
 */
export async function writeMoves(
  db: Db,
  runId: string,
  at: string,
  moves: readonly Move[],
  { sql, values } = runExists,
): Promise<boolean> {
  const rows = moves.map(
    ({ from, to, entry }): MoveRow => ({
      position: from.position,
      version: from.version + 1,
      state: to.state,
      due: to.due,
      turn: turnOf(to),
      facts: factsOf(to),
      row_id: to.rowId === from.rowId ? null : to.rowId,
      entry: JSON.stringify(entry),
    }),
  );
  const head = [runId, at, ...values];
  const related = moves.flatMap(relatedRowsOf);
  if (!isSqlite(db)) return (await db.executeQuery(inOneStatement(sql, head, rows, related))).rows.length > 0;

  return onSqlite(db, (prepare) => {
    if (!prepare(sql).get(Object.fromEntries(head.map((value, index) => [index + 1, value])))) return false;
    const journal = prepare('insert into journal (run_id, position, version, facts, at) values (?, ?, ?, ?, ?)');
    const update = prepare(`update items set version = case version when ? then version + 1 end,
      state = ?, due = ?, turn = ?, facts = ? where run_id = ? and position = ?`);
    for (const { position, version, state, due, turn, facts, row_id, entry } of rows) {
      if (row_id) prepare('update items set row_id = ? where run_id = ? and position = ?').run(row_id, runId, position);
      journal.run(runId, position, version, entry, at);
      update.run(version - 1, state, due, turn, facts, runId, position);
    }
    indexRelatedOnSqlite(prepare, runId, related);
    return true;
  });
}

/** The statements for PostgreSQL by their precondition. Building one anew would cost a tenth of a single write's commit. */
const statements = new Map<string, string[]>();

function inOneStatement(precondition: string, head: unknown[], rows: MoveRow[], related: RelatedRow[]): CompiledQuery {
  if (rows.length === 0) return CompiledQuery.raw(precondition, head);
  if (related.length > 0) {
    const own = [...head, ...givenParameters(types, rows)];
    const { parts, values } = indexRelatedSql(related, own.length + 1);
    return CompiledQuery.raw(statementOf(precondition, givenSql(types, head.length + 1), parts), [...own, ...values]);
  }
  let variants = statements.get(precondition);
  if (!variants) {
    // A single write brings two moves, its intent and the outcome of the write before. For so few, arrays are slower.
    const tables = [givenSql(types, head.length + 1), ...[1, 2].map((count) => valuesSql(count, head.length + 1))];
    variants = tables.map((given) => statementOf(precondition, given));
    statements.set(precondition, variants);
  }
  const [forMany = '', forSoFew] = [variants[0], variants[rows.length]];
  const values = forSoFew ? rows.flatMap(Object.values) : givenParameters(types, rows);
  return CompiledQuery.raw(forSoFew ?? forMany, [...head, ...values]);
}

function valuesSql(count: number, first: number): string {
  const tuples = Array.from({ length: count }, (_, row) =>
    Object.values(types).map((type, column, all) => `$${first + row * all.length + column}::${type}`),
  );
  return `(values (${tuples.join('), (')})) as given (${Object.keys(types)})`;
}

function statementOf(precondition: string, given: string, more = ''): string {
  return `with allowed as (${precondition}),
    moves as (select given.* from allowed, ${given}),
    journalled as (
      insert into journal (run_id, position, version, facts, at) select $1, position, version, entry, $2 from moves),
    changed as (
      update items set version = case items.version + 1 when moves.version then moves.version end,
        state = moves.state, due = moves.due, turn = moves.turn, facts = moves.facts,
        row_id = coalesce(moves.row_id, items.row_id)
      from moves where items.run_id = $1 and items.position = moves.position)${more}
    select id from allowed`;
}
