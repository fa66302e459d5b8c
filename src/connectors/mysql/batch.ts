import type { Column } from '../../domain/column.js';
import { isBytes } from '../../domain/condition/order.js';
import { fieldOf, type Row, storedIn } from '../../domain/value.js';
import { type BatchStatements, type Description, quoteName } from '../sql/driver.js';
import { itemRefused } from '../sql/refused.js';
import { matchIndex } from '../sql/statements.js';
import { rowsSql } from './literals.js';
import { assignedSql, comparedSql, isEnumError, isRaw, orderedSql } from './write.js';

type ColumnOf = (field: string) => Column;

/** No table has such columns, so a select list needs no prefix. The first one counts the rows. */
const givenName = (index: number): string => (index === 0 ? quoteName(matchIndex.name) : `"holdpoint given ${index}"`);

/** Many keys as the table `given`, each followed by the SQL in `more`, and the condition that joins `target` to it. */
function given(fields: string[], keys: Row[], column: ColumnOf, more: string[][] = []): { rows: string; on: string } {
  const rows = keys.map((key, index) => [
    `${index}`,
    ...fields.map((field) => comparedSql(fieldOf(key, field), column(field))),
    ...(more[index] ?? []),
  ]);
  const equal = fields.map((field, index) => `target.${quoteName(field)} = given.${givenName(index + 1)}`);
  return { rows: `${rowsSql(rows, givenName)} as given`, on: equal.join(' and ') };
}

export function manyRowStatements(quotedName: string): Pick<Description, 'batch' | 'matching' | 'after'> {
  const target = `${quotedName} as target`;
  const fieldsOf = (rows: Row[]): string[] => Object.keys(rows[0] ?? {});
  const batch: BatchStatements = {
    select(fields, keys, lockClause, column) {
      const { rows, on } = given(fieldsOf(keys), keys, column);
      const sql = `from ${rows} left join ${target} on ${on} order by ${givenName(0)} ${lockClause}`;
      return { columns: fields.map(column), sql, parameters: [] };
    },
    update(writes, column) {
      const keys = writes.map(({ key }) => key);
      const fields = fieldsOf(writes.map(({ values }) => values));
      const values = writes.map((write) => fields.map((field) => sharedSql(write.values, column(field))));
      const { rows, on } = given(fieldsOf(keys), keys, column, values);
      const first = fieldsOf(keys).length + 1;
      const assignments = fields.map(
        (field, index) => `target.${quoteName(field)} = given.${givenName(first + index)}`,
      );
      return { sql: `update ${rows} straight_join ${target} on ${on} set ${assignments}`, parameters: [] };
    },
    delete(keys, column) {
      const { rows, on } = given(fieldsOf(keys), keys, column);
      return { sql: `delete target from ${rows} straight_join ${target} on ${on}`, parameters: [] };
    },
  };
  return {
    batch,
    matching(fields, wanted, column) {
      const { rows, on } = given(fields, wanted, column);
      return `from ${rows} join ${target} on ${on}`;
    },
    // A comparison of tuples would not use the index.
    after: (key, row) =>
      key.reduceRight((later, column) => {
        const [name, value] = [quoteName(column.name), orderedSql(fieldOf(row, column.name), column)];
        return later ? `(${name} > ${value} or ${name} = ${value} and ${later})` : `${name} > ${value}`;
      }, ''),
  };
}

/** The values of a batch pass through one column, which would convert odd text. The refusal halves the batch. */
function sharedSql(values: Row, column: Column): string {
  const value = storedIn(values, column.name);
  if (isEnumError(value, column) || (column.kind === 'text' && (isRaw(value) || isBytes(value)))) {
    throw itemRefused(`A value of ${column.name} cannot be written together with others.`);
  }
  return assignedSql(value, column);
}
