import type { Column } from '../../domain/column.js';
import { fromInteger, pick, type Row, setField, storedIn } from '../../domain/value.js';
import { type Insertion, quoteName, type Statement } from '../sql/driver.js';
import { itemRefused } from '../sql/refused.js';
import { attributesOf } from './catalogue.js';
import { evaluate } from './predict.js';
import type { Session } from './session.js';

/** Returns the key of each new row. */
export async function insertRows(session: Session, insertion: Insertion): Promise<Row[]> {
  const { rows, key } = insertion;
  const statement = insertStatement(insertion);
  const half = rows.length >> 1;
  if (half > 0 && !session.takes(statement.sql)) {
    const first = await insertRows(session, { ...insertion, rows: rows.slice(0, half) });
    return [...first, ...(await insertRows(session, { ...insertion, rows: rows.slice(half) }))];
  }
  if (session.server.isMariadb && key.length > 0) {
    return session.fetch(key, (list) => ({ ...statement, sql: `${statement.sql} returning ${list}` }));
  }
  if (key.some(({ name }) => rows.some((row) => storedIn(row, name) === null)))
    return insertWithout(session, insertion);
  await session.run(statement);
  return rows.map((row) => pick(row, namesOf(key)));
}

/** MySQL has no `returning`. It tells a counter's value for one row of a statement, and a default can be asked for beforehand. */
async function insertWithout(session: Session, insertion: Insertion): Promise<Row[]> {
  const { table, columns, key } = insertion;
  const attributes = await attributesOf(session, table.shape.name);
  const rows = insertion.rows.map((row) => ({ ...row }));
  const given = [...columns];
  let counter: string | undefined;
  for (const column of key.filter(({ name }) => rows.some((row) => storedIn(row, name) === null))) {
    const { counts, defaultSql } = attributes.find(({ name }) => name === column.name) ?? {};
    if (counts) counter = column.name;
    else if (defaultSql && !namesOf(columns).includes(column.name)) {
      const values = await evaluate(session, column, Array(rows.length).fill(defaultSql));
      for (const [index, row] of rows.entries()) setField(row, column.name, values[index] ?? null);
      given.push(column);
    } else throw itemRefused(`Give a value for ${column.name}: MySQL does not tell which key a new row gets.`);
  }
  for (const some of counter === undefined ? [rows] : rows.map((row) => [row])) {
    const { insertId } = await session.run(insertStatement({ ...insertion, columns: given, rows: some }));
    if (counter !== undefined && some[0] && storedIn(some[0], counter) === null) {
      setField(some[0], counter, fromInteger(BigInt.asUintN(64, BigInt(insertId))));
    }
  }
  return rows.map((row) => pick(row, namesOf(key)));
}

function insertStatement({ table, columns, rows }: Insertion): Statement {
  const parameters: unknown[] = [];
  const tuples = rows.map(
    (row) => `(${columns.map((column) => table.bind(storedIn(row, column.name), column, parameters))})`,
  );
  return { sql: `insert into ${table.quotedName} (${namesOf(columns).map(quoteName)}) values ${tuples}`, parameters };
}

function namesOf(columns: Column[]): string[] {
  return columns.map(({ name }) => name);
}
