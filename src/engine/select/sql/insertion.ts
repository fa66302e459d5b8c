import { toRow } from '../../../connectors/sql/driver.js';
import type { Column } from '../../../domain/column.js';
import { isDefault } from '../../../domain/sql/clauses.js';
import { computedTemplate } from '../../../domain/sql/computed.js';
import type { Insertion } from '../../../domain/sql/insert.js';
import { joined, type Sql, selectList } from '../../../domain/sql/script.js';
import type { Statement } from '../../../domain/sql/statement.js';
import { is, type Token } from '../../../domain/sql/tokens.js';
import { pick } from '../../../domain/value.js';
import { counted } from '../../../domain/words.js';
import { asking } from './query.js';
import { type Pasted, type Translation, Translator } from './translator.js';
import { type NewRows, translateConflict } from './upsert.js';

/** An INSERT as a SELECT of its new rows. They may have no key yet, so its items are numbered. */
export async function translateInsertion(pasted: Pasted, statement: Statement & Insertion): Promise<Translation> {
  const target = await Translator.of(pasted, statement.table);
  pasted.resources.connections.checkAllowed(target.ref, 'insert');
  const { source } = statement;
  const rows =
    'rows' in source
      ? await fromValues(pasted, target, statement, source.rows)
      : await fromQuery(pasted, target, statement, source.query);
  const { columns } = rows;
  const conflict = await translateConflict(pasted, target, statement, rows);
  const values = Object.fromEntries(columns.map(({ name }) => [name, computedTemplate('row', name)]));
  let numbered = 'row';
  while (target.ref.columns.some(({ name }) => name.toLowerCase() === numbered)) numbered += '_';
  const numberColumn: Column = { name: numbered, kind: 'number', type: 'integer', nullable: false, generated: false };
  let count = 0;
  return {
    action: { insert: { into: target.label, values, ...conflict.spec } },
    source: { table: null, columns: [numberColumn, ...columns], key: [numbered] },
    traits: conflict.traits,
    query: conflict.query,
    toItem(found) {
      const all = toRow(columns, (index) => found[index + 1] ?? null);
      const row = pick(all, rows.fieldsGiven(Number(found[0])));
      count += 1;
      return { row: { [numbered]: count, ...row }, ...conflict.toItem?.(row, found.slice(columns.length + 1)) };
    },
  };
}

function columnsFor({ script }: Pasted, target: Translator, statement: Insertion, count: number, at?: Token): Column[] {
  // Without a list, SQLite passes over generated columns, and PostgreSQL takes fewer values than there are columns.
  const all = target.ref.columns.filter(({ generated }) => !generated || script.syntax !== 'sqlite');
  const columns =
    statement.columns?.map((token) => target.column(token)) ??
    (script.syntax === 'postgres' || count === 0 ? all.slice(0, count) : all);
  if (columns.length === count) return columns;
  throw script.fault(at, `This gives ${counted(count, 'value')} for ${counted(columns.length, 'column')}`);
}

async function fromValues(
  pasted: Pasted,
  target: Translator,
  statement: Statement & Insertion,
  rows: Token[][][],
): Promise<NewRows> {
  const asInserted = await target.inserting();
  const [all = []] = rows.map((cells) => columnsFor(pasted, target, statement, cells.length, cells[0]?.[0]));
  const isGiven = (cells: Token[][] | undefined, column: Column): boolean =>
    !isDefault(cells?.[all.indexOf(column)] ?? []);
  const columns = all.filter((column) => rows.some((cells) => isGiven(cells, column)));
  const lists = rows.map((cells, index) => {
    const valueFor = (column: Column): Sql => (isGiven(cells, column) && cells[all.indexOf(column)]) || 'null';
    return [String(index), ...columns.map((column) => asInserted(valueFor(column), column))];
  });
  const query =
    pasted.script.syntax === 'mysql'
      ? joined(
          lists.map((list) => ['select', selectList(list)]),
          'union all',
        )
      : ['values', joined(lists.map((list) => ['(', joined(list), ')']))];
  return {
    columns,
    query: [statement.withClause, query],
    alwaysGiven: columns.filter((column) => rows.every((cells) => isGiven(cells, column))).map(({ name }) => name),
    fieldsGiven: (index) => columns.filter((column) => isGiven(rows[index], column)).map(({ name }) => name),
  };
}

async function fromQuery(
  pasted: Pasted,
  target: Translator,
  { withClause, ...statement }: Statement & Insertion,
  tokens: Token[],
): Promise<NewRows> {
  const { script, queries } = pasted;
  const asInserted = await target.inserting();
  const own = withClause.length > 0 ? [withClause, 'select * from (', tokens, ') as holdpoint_given'] : tokens;
  // Without a limit, MySQL drops the order of an inner query, and with it that of the generated keys.
  const isUnlimited = script.syntax === 'mysql' && !tokens.some((token) => token.depth === 0 && is(token, 'limit'));
  const given = await asking(script.bind(own), (query) => queries.columns(query));
  const columns = columnsFor(pasted, target, statement, given.length, tokens[0]);
  const fields = columns.map(({ name }) => name);
  const names = columns.map((_, index) => `holdpoint_${index}`);
  const values = columns.map((column, index) => asInserted(`holdpoint_${index}`, column));
  return {
    columns,
    query: [
      [`with holdpoint_source (${names}) as (`, own, isUnlimited ? `limit ${Number.MAX_SAFE_INTEGER})` : ')'],
      ['select', selectList(['0', ...values]), 'from holdpoint_source'],
    ],
    alwaysGiven: fields,
    fieldsGiven: () => fields,
  };
}
