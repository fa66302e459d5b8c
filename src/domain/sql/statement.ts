import { badInput } from '../errors.js';
import { type Assignment, assignmentsIn, clausesOf, isCalled, listed, type TableMention, tablesIn } from './clauses.js';
import { type Insertion, readInsert } from './insert.js';
import type { Script, Sql } from './script.js';
import { is, isName, type Token } from './tokens.js';

/** An UPDATE or a DELETE. */
export interface Modification {
  verb: 'update' | 'delete';
  /** Those that it may be about. Only MySQL's UPDATE leaves a choice, which its columns decide. */
  tables: TableMention[];
  assignments: Assignment[];
  /** The FROM of a SELECT that finds the same rows. */
  from: Sql;
  isJoined: boolean;
  where?: Token[];
  /** ORDER BY and LIMIT. */
  order: Token[];
}

/** `tokens` are all of it, and `withClause` those before its verb. */
export type Statement = (Modification | Insertion) & { tokens: Token[]; withClause: Token[] };

const verbs = ['update', 'delete', 'insert'] as const;
const ddl = ['create', 'alter', 'drop', 'rename', 'grant', 'revoke', 'comment'];
const advice: Record<string, string> = {
  select: 'To act on its rows, give it as select.sql in a job.',
  truncate: 'Write a DELETE.',
  replace: 'It deletes rows unseen; write an INSERT that updates on a conflict.',
};

/** Takes the script's one statement apart, or refuses it by name. */
export function readStatement(script: Script): Statement {
  const tokens = onlyStatement(script);
  const isVerb = (token: Token, index: number): boolean =>
    token.depth === 0 && is(tokens[index - 1], ')') && is(token, ...verbs, 'select', 'merge', 'replace');
  const start = is(tokens[0], 'with') ? Math.max(0, tokens.findIndex(isVerb)) : 0;
  const [withClause, verb] = [tokens.slice(0, start), tokens[start]];
  if (!verb || !is(verb, ...verbs)) {
    const name = verb?.text.toLowerCase() ?? '';
    const what = `${name.toUpperCase()}${ddl.includes(name) ? ' is DDL, which' : ''}`;
    const next = Object.hasOwn(advice, name) ? advice[name] : 'Give one UPDATE, DELETE or INSERT.';
    throw script.fault(verb, `${what} is refused. ${next}`);
  }
  script.checkOnlyReads(withClause);
  const { head: body, returning } = clausesOf(tokens.slice(start + 1), ['returning']);
  if (returning) throw script.fault(returning[0], "RETURNING is refused. The run's items show the rows");
  while (script.syntax === 'mysql' && is(body[0], 'low_priority', 'high_priority', 'quick')) body.shift();
  const read = is(verb, 'insert') ? readInsert : is(verb, 'update') ? readUpdate : readDelete;
  const statement = { ...read(script, body), tokens, withClause };
  script.checkOnlyReads(body.slice(body.findIndex((token) => !is(token, 'or', 'ignore', 'into'))));
  checkNoneHidden(script, statement);
  return statement;
}

function onlyStatement(script: Script): Token[] {
  const statements = script.statements();
  const isOnly = (tokens: Token[] = [], ...first: string[]): boolean =>
    is(tokens[0], ...first) && tokens.every((token) => token.kind === 'word' && !is(token, ...verbs));
  const begin = isOnly(statements[0], 'begin', 'start') ? statements.shift() : undefined;
  const rollback = statements.find((tokens) => is(tokens[0], 'rollback'));
  if (rollback)
    throw script.fault(
      rollback[0],
      'ROLLBACK is refused. Leave it out: nothing is changed until the preview is approved',
    );
  if (isOnly(statements.at(-1), 'commit', 'end')) statements.pop();
  else if (begin && statements.length === 1) throw script.fault(begin[0], 'This transaction has no COMMIT');
  const [first, second] = statements;
  if (!first) throw badInput('There is no statement in it. Give one UPDATE, DELETE or INSERT.');
  if (second) throw script.fault(second[0], 'Several statements are refused. Run each as a job of its own');
  return first;
}

/** The statement would still change the real table, but a SELECT would read the WITH query. */
function checkNoneHidden(script: Script, statement: Statement): void {
  const names = statement.withClause.filter((token, index, all) => {
    return token.depth === 0 && isName(token) && is(all[index - 1], 'with', 'recursive', ',');
  });
  const tables = statement.verb === 'insert' ? [statement.table] : statement.tables;
  const [only, other] = tables.map(({ name }) => name.toLowerCase());
  const hiding = other ? undefined : names.find((token) => script.nameOf(token).toLowerCase() === only);
  if (hiding) throw script.fault(hiding, 'A WITH query with the name of the changed table is refused. Rename it');
}

function refuseLeniency(script: Script, [first, second]: Token[]): void {
  if (!is(first, 'or') && !(script.syntax === 'mysql' && is(first, 'ignore'))) return;
  const words = is(first, 'or') ? `OR ${second?.text.toUpperCase()}` : 'IGNORE';
  throw script.fault(first, `${words} is refused. Without it, a row that cannot be written fails alone`);
}

function readUpdate(script: Script, body: Token[]): Modification {
  refuseLeniency(script, body);
  const { head, set, from, ...rest } = clausesOf(body, ['set', 'from', 'where', 'order by', 'limit']);
  if (!set) throw script.fault(body[0], 'This UPDATE has no SET');
  if (from && script.syntax === 'mysql') throw script.fault(from[0], 'MySQL has no UPDATE … FROM. Join before SET');
  return {
    verb: 'update',
    assignments: assignmentsIn(script, set.slice(1), set[0]),
    ...rowsOf(script, head, from, rest),
  };
}

function readDelete(script: Script, body: Token[]): Modification {
  refuseLeniency(script, body);
  const { head, from, ...rest } = clausesOf(body, ['from', 'where', 'order by', 'limit']);
  if (!from) throw script.fault(body[0], 'This DELETE has no FROM');
  const { head: first, using } = clausesOf(from.slice(1), head.length > 0 ? [] : ['using']);
  if (script.syntax !== 'mysql' || (head.length === 0 && !using)) {
    return { verb: 'delete', assignments: [], ...rowsOf(script, first, using, rest) };
  }
  // MySQL names the table apart from its join: DELETE a FROM a JOIN b, or DELETE FROM a USING a JOIN b.
  const [target = [], second] = listed(using ? first : head);
  if (second) throw script.fault(second[0], 'A DELETE from several tables is refused. Delete from one, with cascade');
  const rows = rowsOf(script, using ? using.slice(1) : first, undefined, rest);
  const tables = rows.tables.filter((table) => isCalled(script, table, target.findLast(isName)));
  if (tables.length !== 1) throw script.fault(target[0], 'This names none of the tables that the DELETE joins');
  return { verb: 'delete', assignments: [], ...rows, tables };
}

/** `others` is the FROM of an UPDATE, or the USING of a DELETE. */
function rowsOf(
  script: Script,
  own: Token[],
  others: Token[] | undefined,
  clauses: Partial<Record<'where' | 'order by' | 'limit', Token[]>>,
): Omit<Modification, 'verb' | 'assignments'> {
  const tables = tablesIn(script, own);
  if (tables.length === 0) throw script.fault(own[0], 'Name the table to change');
  const hasJoin = (tokens: Token[]): boolean => tokens.some((token) => token.depth === 0 && is(token, 'join'));
  // To SQLite a comma is a join like any other, which would draw the changed table into the first of theirs.
  const isNested = script.syntax === 'sqlite' && others && hasJoin(others);
  return {
    tables,
    from: others ? [own, ',', isNested ? ['(', others.slice(1), ')'] : others.slice(1)] : own,
    isJoined: others !== undefined || hasJoin(own) || listed(own).length > 1 || tables.length > 1,
    where: clauses.where?.slice(1),
    order: [...(clauses['order by'] ?? []), ...(clauses.limit ?? [])],
  };
}
