// The parts that UPDATE, DELETE and INSERT share. An expression is never looked into: it stays a list of tokens.
import { type Script, type Sql, split } from './script.js';
import { is, isName, type Token } from './tokens.js';

export interface TableMention {
  /** `table` or `schema.table`. */
  name: string;
  nameTokens: Token[];
  /** What its columns are qualified by: its alias, else its name. */
  qualifier: Token[];
}

export interface Assignment {
  column: Token;
  /** MySQL's `o` in `set o.city = …`. */
  qualifier?: Token;
  value: Sql;
  /** The user's tokens among `value`. */
  tokens: Token[];
}

/**
 * Cuts tokens at the first of each keyword that stands outside brackets, in this order. Each clause starts with its
 * keyword, and `head` is what comes before them all.
 */
export function clausesOf<Key extends string>(
  tokens: readonly Token[],
  keywords: readonly Key[],
): { head: Token[] } & Partial<Record<Key, Token[]>> {
  const head: Token[] = [];
  const clauses: Partial<Record<Key, Token[]>> = {};
  let [current, open] = [head, keywords];
  for (const [index, token] of tokens.entries()) {
    const mayStart = token.depth === tokens[0]?.depth && !is(tokens[index - 1], '.', 'distinct', 'as');
    const startsHere = (key: Key): boolean => key.split(' ').every((word, ahead) => is(tokens[index + ahead], word));
    const key = mayStart ? open.find(startsHere) : undefined;
    if (key !== undefined) {
      [current, open] = [[], open.slice(open.indexOf(key) + 1)];
      clauses[key] = current;
    }
    current.push(token);
  }
  return { ...clauses, head };
}

export function listed(tokens: readonly Token[]): Token[][] {
  return split(tokens, (token) => is(token, ','));
}

/** What stands between the bracket that the tokens start with and its partner, and what follows. */
export function bracketed(tokens: readonly Token[]): { inside: Token[]; rest: Token[] } | null {
  if (!is(tokens[0], '(')) return null;
  const end = tokens.findIndex((token, index) => index > 0 && token.depth === tokens[0]?.depth);
  return { inside: tokens.slice(1, end), rest: tokens.slice(end + 1) };
}

export function startsQuery([first]: readonly Token[]): boolean {
  return is(first, 'select', 'with', 'values', 'table', '(');
}

export function isDefault(tokens: readonly Token[]): boolean {
  return tokens.length === 1 && is(tokens[0], 'default');
}

const noAlias = 'on using inner left right cross natural full partition use force ignore indexed not'.split(' ');

/** The table that the tokens start with. Where `needsAs`, a bare word after it is no alias. */
export function tableAt(
  script: Script,
  tokens: readonly Token[],
  needsAs = false,
): (TableMention & { rest: Token[] }) | null {
  const start = script.syntax === 'postgres' && is(tokens[0], 'only') ? 1 : 0;
  let end = start + 1;
  while (is(tokens[end], '.')) end += 2;
  const nameTokens = tokens.slice(start, end);
  const parts = nameTokens.filter((_, index) => index % 2 === 0);
  if (end > tokens.length || !parts.every(isName)) return null;
  if (is(tokens[end], '*')) end += 1;
  const hasAs = is(tokens[end], 'as');
  const alias = tokens[hasAs ? end + 1 : end];
  const hasAlias = isName(alias) && (hasAs || (!needsAs && !is(alias, ...noAlias)));
  return {
    name: parts.map((part) => script.nameOf(part)).join('.'),
    nameTokens,
    qualifier: hasAlias ? [alias] : nameTokens,
    rest: tokens.slice(hasAlias ? tokens.indexOf(alias) + 1 : end),
  };
}

/** The tables of a list or a join, without its subqueries. */
export function tablesIn(script: Script, tokens: readonly Token[]): TableMention[] {
  return split(tokens, (token) => is(token, ',', 'join', 'straight_join')).flatMap(
    (part) => tableAt(script, part) ?? [],
  );
}

export function isCalled(script: Script, { qualifier }: TableMention, token: Token | undefined): boolean {
  const own = qualifier.at(-1);
  return isName(token) && !!own && script.nameOf(own).toLowerCase() === script.nameOf(token).toLowerCase();
}

export function columnAt(script: Script, tokens: readonly Token[], near?: Token): Omit<Assignment, 'value' | 'tokens'> {
  const column = tokens.at(-1);
  const isQualified = script.syntax === 'mysql' && is(tokens.at(-2), '.');
  if (isName(column) && (tokens.length === 1 || isQualified)) return { column, qualifier: tokens.at(-3) };
  const advice = 'Name a whole column here, with no table before it. Setting a part of one is refused';
  throw script.fault(tokens[0] ?? near, advice);
}

/** Reads what follows SET. */
export function assignmentsIn(script: Script, tokens: readonly Token[], near?: Token): Assignment[] {
  return listed(tokens).flatMap((part) => {
    const equals = part.findIndex((token) => is(token, '=') && token.depth === part[0]?.depth);
    const [left, right] = [part.slice(0, equals), part.slice(equals + 1)];
    if (equals < 1 || right.length === 0) throw script.fault(part[0] ?? near, 'Write column = value here');
    const names = bracketed(left);
    if (!names) return { ...columnAt(script, left), value: right, tokens: right };
    const columns = listed(names.inside).map((name) => columnAt(script, name, left[0]));
    const row = bracketed(is(right[0], 'row') ? right.slice(1) : right);
    if (row?.rest.length === 0 && is(row.inside[0], 'select', 'with')) return fromSubquery(script, columns, right);
    const values = row?.rest.length === 0 ? listed(row.inside) : [right];
    if (values.length !== columns.length) throw script.fault(right[0], 'Give one value for each column');
    return columns.map((column, index) => ({ ...column, value: values[index] ?? [], tokens: values[index] ?? [] }));
  });
}

/** `(a, b) = (select …)` runs the subquery once for each column. */
function fromSubquery(script: Script, columns: Pick<Assignment, 'column'>[], query: Token[]): Assignment[] {
  const chance = query.find((token) => token.kind === 'word' && /random|uuid_?(generate|v\d)/i.test(token.text));
  if (chance) throw script.fault(chance, 'A random value in a subquery that sets several columns is refused');
  const names = columns.map((_, index) => `holdpoint_${index}`);
  return columns.map((column, index) => ({
    ...column,
    value: [`(with holdpoint_row (${names}) as materialized`, query, `select ${names[index]} from holdpoint_row)`],
    tokens: query,
  }));
}
