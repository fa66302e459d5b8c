import {
  type Assignment,
  assignmentsIn,
  bracketed,
  clausesOf,
  columnAt,
  listed,
  startsQuery,
  type TableMention,
  tableAt,
} from './clauses.js';
import type { Script } from './script.js';
import { is, isName, type Token } from './tokens.js';

export interface Conflict {
  /** Where the statement says so. */
  at?: Token;
  /** The columns of the unique key, if it names them. */
  key?: Token[];
  /** None for a row that is skipped. */
  assignments: Assignment[];
  where?: Token[];
}

export interface Insertion {
  verb: 'insert';
  table: TableMention;
  /** Undefined for all of them. */
  columns?: Token[];
  /** The cells of each row of VALUES, or else the query. */
  source: { rows: Token[][][] } | { query: Token[] };
  /** MySQL's name for the new row. */
  rowAlias?: Token;
  conflict?: Conflict;
}

/** Reads what follows INSERT. */
export function readInsert(script: Script, body: Token[]): Insertion {
  const ignores = is(body[0], 'ignore') || (is(body[0], 'or') && is(body[1], 'ignore'));
  if (is(body[0], 'or') && !ignores) {
    const advice = 'Write a plain INSERT, or one with ON CONFLICT';
    throw script.fault(body[0], `OR ${body[1]?.text.toUpperCase()} is refused. ${advice}`);
  }
  const start = body.findIndex((token) => !is(token, 'or', 'ignore', 'into'));
  const { head, ...clauses } = clausesOf(body.slice(start), ['on conflict', 'on duplicate key update']);
  const table = tableAt(script, head, true);
  if (!table) throw script.fault(head[0], 'Name the table to insert into');
  const list = bracketed(table.rest);
  const names = list && !startsQuery(list.inside) ? list : null;
  const rest = names?.rest ?? table.rest;
  if (is(rest[0], 'overriding', 'partition')) throw script.fault(rest[0], `${rest[0]?.text.toUpperCase()} is refused`);
  const [postgres, mysql] = [clauses['on conflict'], clauses['on duplicate key update']];
  const misplaced = script.syntax === 'mysql' ? postgres : mysql;
  if (misplaced) throw script.fault(misplaced[0], 'This database has no such clause');
  if (ignores && (postgres ?? mysql)) throw script.fault(body[0], 'IGNORE beside a clause for conflicts is refused');
  const conflict = postgres
    ? onConflict(script, postgres)
    : mysql && { at: mysql[0], assignments: assignmentsIn(script, mysql.slice(4), mysql[0]) };
  return {
    verb: 'insert',
    table,
    columns: names ? columnsIn(script, names.inside) : undefined,
    ...sourceOf(script, rest),
    conflict: ignores ? { at: body[0], assignments: [] } : conflict,
  };
}

function columnsIn(script: Script, tokens: Token[]): Token[] {
  return tokens.length === 0 ? [] : listed(tokens).map((name) => columnAt(script, name, tokens[0]).column);
}

function sourceOf(script: Script, all: Token[]): Pick<Insertion, 'source' | 'rowAlias'> & Partial<Insertion> {
  if (is(all[0], 'default') && is(all[1], 'values')) return { columns: [], source: { rows: [[]] } };
  const hasAlias = script.syntax === 'mysql' && is(all[0], 'values', 'value', 'set') && is(all.at(-2), 'as');
  const [tokens, rowAlias] = hasAlias ? [all.slice(0, -2), all.at(-1)] : [all];
  if (script.syntax === 'mysql' && is(tokens[0], 'set')) {
    const assignments = assignmentsIn(script, tokens.slice(1), tokens[0]);
    const rows = [assignments.map((one) => one.tokens)];
    return { columns: assignments.map(({ column }) => column), source: { rows }, rowAlias };
  }
  if (is(tokens[0], 'values', 'value')) {
    const rows = listed(tokens.slice(1)).map((row) => bracketed(is(row[0], 'row') ? row.slice(1) : row));
    if (rows.every((row) => row?.rest.length === 0)) {
      return { source: { rows: rows.map((row) => (row?.inside.length ? listed(row.inside) : [])) }, rowAlias };
    }
  }
  if (!startsQuery(all)) throw script.fault(all[0], 'Give VALUES or a SELECT here');
  return { source: { query: all } };
}

function onConflict(script: Script, tokens: Token[]): Conflict {
  const [at] = tokens;
  const list = bracketed(tokens.slice(2));
  const rest = list?.rest ?? tokens.slice(2);
  const key = list && listed(list.inside);
  if (!is(rest[0], 'do') || key?.some((part) => part.length > 1 || !isName(part[0]))) {
    throw script.fault(at, 'ON CONFLICT on a constraint, an expression or a partial index is refused. List columns');
  }
  const { set, where, 'on conflict': second } = clausesOf(rest, ['set', 'where', 'on conflict']);
  if (second) throw script.fault(second[0], 'A second ON CONFLICT is refused');
  const assignments = set ? assignmentsIn(script, set.slice(1), set[0]) : [];
  return { at, key: key?.flat(), assignments, where: where?.slice(1) };
}
