import type { Insert } from '../../../actions/insert/index.js';
import { toRow } from '../../../connectors/sql/driver.js';
import type { Column } from '../../../domain/column.js';
import { Unselectable } from '../../../domain/errors.js';
import type { Frozen } from '../../../domain/run/frozen.js';
import type { Assignment } from '../../../domain/sql/clauses.js';
import { computedTemplate } from '../../../domain/sql/computed.js';
import type { Conflict, Insertion } from '../../../domain/sql/insert.js';
import { joined, type Script, type Sql, selectList } from '../../../domain/sql/script.js';
import { is, isName, type Token } from '../../../domain/sql/tokens.js';
import { fieldOf, keyText, type Row, toText, type Value } from '../../../domain/value.js';
import type { Pasted, Translation, Translator } from './translator.js';

export interface NewRows {
  columns: Column[];
  /** Gives a number for `fieldsGiven`, and then the columns. */
  query: Sql;
  alwaysGiven: string[];
  /** The others are left to their defaults. */
  fieldsGiven(index: number): string[];
}

interface ConflictTranslation {
  spec: Pick<Insert, 'onConflict' | 'key' | 'set'>;
  /** It starts with the columns of the new rows' query. */
  query: Sql;
  traits: Translation['traits'];
  /** Takes the query's further columns. */
  toItem?(row: Row, values: Value[]): Pick<Frozen, 'current' | 'computed'>;
}

/** What an INSERT says of a key that is taken. An update is computed in the query that reads the existing row. */
export async function translateConflict(
  { script }: Pasted,
  target: Translator,
  { conflict, rowAlias }: Insertion,
  rows: NewRows,
): Promise<ConflictTranslation> {
  const plain = { spec: {}, query: rows.query, traits: {} };
  if (!conflict) return plain;
  const named = conflict.key?.map((token) => target.column(token).name);
  const isGiven = (field: string): boolean => rows.columns.some(({ name }) => name === field);
  const keys = (named ? [named] : (target.table.wholeRows?.uniqueKeys ?? [])).filter((key) => key.every(isGiven));
  const [key, otherKey] = keys;
  const newRow = rowAlias ?? 'excluded';
  const copies = ({ column, tokens }: Assignment, from: Token | string | null): boolean =>
    isSame(script, tokens.filter(isName), from === null ? [column] : [from, column]) &&
    tokens.every((token, at) => isName(token) || is(token, '.', ')') || (is(token, '(') && !is(tokens[at + 1], ')')));
  // MySQL's `id = id` is its way to say DO NOTHING.
  if (conflict.assignments.every((one) => copies(one, null))) {
    // With a second key, the first of two rows might itself be skipped for that.
    return key ? { ...plain, spec: { onConflict: 'skip', key: named }, traits: { skipsRepeats: !otherKey } } : plain;
  }
  if (!key || otherKey) {
    const found = keys.map((fields) => `(${fields.join(', ')})`).join(' and ') || 'none';
    throw script.fault(
      conflict.at,
      `An update on a conflict needs values for exactly one unique key, and these give ${found}`,
    );
  }

  const fixed = [...key, ...target.table.shape.primaryKey];
  // Any other column that is set to itself stays, since that keeps `on update current_timestamp` from moving it.
  const assignments = conflict.assignments.filter(
    (one) => !(copies(one, null) && fixed.includes(target.column(one.column).name)),
  );
  const repeatsKey = (one: Assignment): boolean =>
    fixed.includes(target.column(one.column).name) && (copies(one, newRow) || copies(one, 'values'));
  const repeated = assignments.filter(repeatsKey).map(({ column }) => target.column(column).name);
  const changes = assignments.filter((one) => !repeatsKey(one)).map((one) => withNewRow(script, one, newRow));
  checkNoDefaultRead(script, rows, newRow, [
    ...conflict.assignments.flatMap(({ tokens }) => tokens),
    ...(conflict.where ?? []),
  ]);
  const assigned = await target.assigned(changes, fixed);
  const newColumns = changes.map(({ column }) => target.column(column));
  const { columns } = target.ref;
  return {
    spec: {
      onConflict: 'update',
      key,
      set: Object.fromEntries(newColumns.map(({ name }) => [name, computedTemplate('computed', name)])),
    },
    query: upsertQuery(script, target, { rows, newRow, key, where: conflict.where }, [...assigned.values()]),
    traits: { reads: target.namedIn([...changes.flatMap(({ tokens }) => tokens), ...(conflict.where ?? [])]) },
    toItem(row, values) {
      const current = toRow(columns, (index) => values[index] ?? null);
      if (key.some((field) => fieldOf(current, field) === null)) return { current: null };
      const moved = repeated.find((field) => toText(fieldOf(row, field)) !== toText(fieldOf(current, field)));
      if (moved) throw new Unselectable(`A change of a key is refused: ${moved} of row ${keyText(current, key)}.`);
      return { current, computed: toRow(newColumns, (index) => values[columns.length + index] ?? null) };
    },
  };
}

/** A default is worked out only at the write. */
function checkNoDefaultRead(script: Script, rows: NewRows, newRow: Token | string, tokens: Token[]): void {
  const unknown = tokens.find((token, at) => {
    const [owner, between] = [tokens[at - 2], tokens[at - 1]];
    const isCall = script.syntax === 'mysql' && is(owner, 'values', 'value') && is(between, '(');
    const isOfNewRow = isCall || (is(between, '.') && isName(owner) && isSame(script, [owner], [newRow]));
    return isOfNewRow && isName(token) && !rows.alwaysGiven.some((field) => isSame(script, [token], [field]));
  });
  if (unknown) {
    throw script.fault(
      unknown,
      'Reading a value that the INSERT leaves to its default is refused. Give it in every row',
    );
  }
}

function isSame(script: Script, first: (Token | string)[], second: (Token | string)[]): boolean {
  const [one, other] = [first, second].map((names) =>
    JSON.stringify(names.map((name) => (typeof name === 'string' ? name : script.nameOf(name)).toLowerCase())),
  );
  return one === other;
}

/** Spells MySQL's `values(price)` as `excluded.price`. */
function withNewRow(script: Script, assignment: Assignment, newRow: Sql): Assignment {
  if (script.syntax !== 'mysql') return assignment;
  const { tokens } = assignment;
  const startsCall = (at: number): boolean =>
    is(tokens[at], 'values', 'value') && is(tokens[at + 1], '(') && is(tokens[at + 3], ')');
  const isInCall = (at: number): boolean => [0, 1, 2, 3].some((back) => startsCall(at - back));
  return {
    ...assignment,
    value: tokens.map((token, at) => (startsCall(at - 2) ? [newRow, '.', token] : isInCall(at) ? [] : token)),
    tokens: tokens.filter((_, at) => !isInCall(at)),
  };
}

/** Each new value comes from a subquery on the table, so that a bare name in it means the existing row. */
function upsertQuery(
  { syntax }: Script,
  target: Translator,
  { rows, newRow, key, where }: { rows: NewRows; newRow: Sql; key: string[]; where: Conflict['where'] },
  values: Sql[],
): Sql {
  const { nameTokens, qualifier } = target.mention;
  const existing = (field: string): Sql => `holdpoint_row.${target.quoted(field)}`;
  const fresh = (field: string): Sql => [newRow, `.${target.quoted(field)}`];
  const matches = (own: (field: string) => Sql): Sql =>
    joined(
      key.map((field) => [own(field), '=', fresh(field)]),
      'and',
    );
  const table = qualifier === nameTokens ? nameTokens : [nameTokens, 'as', qualifier];
  const fromTable = ['from', table, 'where', matches((field) => target.qualified(field))];
  const fields = ['holdpoint_index', ...rows.columns.map(({ name }) => name)];
  const list = [
    ...fields.map(fresh),
    ...target.ref.columns.map(({ name }) => existing(name)),
    ...values.map((value) => ['(select', value, fromTable, ')']),
  ];
  return [
    `with holdpoint_new (${fields.map((field) => target.quoted(field))}) as`,
    [syntax === 'mysql' ? '(' : 'materialized (', rows.query, '),'],
    'holdpoint_numbered as (select row_number() over () as holdpoint_number, holdpoint_new.* from holdpoint_new)',
    ['select', selectList(list), 'from holdpoint_numbered as', newRow],
    ['left join', nameTokens, 'as holdpoint_row on', matches(existing)],
    where ? ['where not exists (select 1', fromTable, 'and (', where, ') is not true)'] : [],
    'order by holdpoint_number',
  ];
}
