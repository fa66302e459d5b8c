import { CompiledQuery } from 'kysely';
import type { Move } from '../domain/run/item.js';
import { turnOf } from '../domain/run/write-order.js';
import { type ColumnTypes, givenParameters, givenSql } from './bulk.js';
import { factsOf } from './rows.js';
import { isSqlite, onSqlite } from './sqlite-work.js';
import type { Db } from './tables.js';

/** The stored facts of a run, and what replaces them. */
export interface Swap {
  seen: string;
  facts: string;
}

interface MoveRow {
  position: number;
  version: number;
  state: string;
  due: number | null;
  turn: number;
  facts: string;
  entry: string;
}

const types: ColumnTypes<MoveRow> = {
  position: 'integer',
  version: 'integer',
  state: 'text',
  due: 'integer',
  turn: 'integer',
  facts: 'text',
  entry: 'text',
};

function rowOf({ from, to, entry }: Move): MoveRow {
  const { state, due } = to;
  return {
    position: from.position,
    version: from.version + 1,
    state,
    due,
    turn: turnOf(to),
    facts: factsOf(to),
    entry: JSON.stringify(entry),
  };
}

/**
 * Moves items and journals it, all or none, and reads nothing: an item that has moved since breaks the journal's key, and
 * a second intent on a row breaks its unique index. With a swap, it returns false unless the run still is as seen.
 */
export async function writeMoves(
  db: Db,
  runId: string,
  at: string,
  moves: readonly Move[],
  swap?: Swap,
): Promise<boolean> {
  const rows = moves.map(rowOf);
  if (isSqlite(db)) return inSqlite(db, runId, at, rows, swap);
  const head = swap ? [runId, at, swap.seen, swap.facts] : [runId, at];
  const isFew = swap !== undefined && rows.length <= 2;
  const values = isFew ? rows.flatMap((row) => Object.values(row)) : givenParameters(types, rows);
  const sql = isFew ? fewMoves[rows.length] : swap ? manyMoves.swapping : manyMoves.locked;
  return (await db.executeQuery(CompiledQuery.raw(sql ?? '', [...head, ...values]))).rows.length > 0;
}

function inSqlite(db: Db, runId: string, at: string, rows: MoveRow[], swap?: Swap): Promise<boolean> {
  return onSqlite(db, (prepare) => {
    const swapRun = prepare('update runs set facts = ?, updated_at = ? where id = ? and facts = ?');
    if (swap && swapRun.run(swap.facts, at, runId, swap.seen).changes === 0) return false;
    const journal = prepare('insert into journal (run_id, position, version, facts, at) values (?, ?, ?, ?, ?)');
    const update = prepare(
      'update items set version = ?, state = ?, due = ?, turn = ?, facts = ? where run_id = ? and position = ?',
    );
    for (const { position, version, state, due, turn, facts, entry } of rows) {
      journal.run(runId, position, version, entry, at);
      update.run(version, state, due, turn, facts, runId, position);
    }
    return true;
  });
}

const swapRun = 'update runs set facts = $4, updated_at = $2 where id = $1 and facts = $3 returning id';

function inOneStatement(run: string, given: string): string {
  return `with run as (${run}),
    moves as (select given.* from run, ${given}),
    journalled as (
      insert into journal (run_id, position, version, facts, at) select $1, position, version, entry, $2 from moves),
    changed as (
      update items set version = moves.version, state = moves.state, due = moves.due, turn = moves.turn,
        facts = moves.facts
      from moves where items.run_id = $1 and items.position = moves.position)
    select id from run`;
}

const manyMoves = {
  swapping: inOneStatement(swapRun, givenSql(types, 5)),
  locked: inOneStatement('select $1::text as id', givenSql(types, 3)),
};

/** Each single write comes this way, with its intent and the outcome of the write before. */
const fewMoves = [0, 1, 2].map((count) => {
  const tuples = Array.from({ length: count }, (_, row) =>
    Object.values(types).map((type, column, all) => `$${5 + row * all.length + column}::${type}`),
  );
  const given = `(values (${tuples.join('), (')})) as given (${Object.keys(types)})`;
  return count === 0 ? swapRun : inOneStatement(swapRun, given);
});
