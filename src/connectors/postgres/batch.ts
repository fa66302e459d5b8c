import type { Column } from '../../domain/column.js';
import { fieldOf, type Row, storedIn, type Value } from '../../domain/value.js';
import { type BatchStatements, type Description, quoteName } from '../sql/driver.js';
import { toParameter } from './values.js';

/** `casts` has the type of each column, by its name. */
export function batchStatements(
  { quotedName, lockClause, version }: Description,
  casts: Map<string, string>,
): BatchStatements {
  return {
    select(fields, keys, locks, column) {
      const given = new Given(casts, column);
      const columns = fields.map(column);
      const one = `select ${fields.map(quoteName)} from ${quotedName} as target where ${given.matches(keys)} limit 2`;
      const found = `left join lateral (${one} ${locks ? lockClause : ''}) as found on true`;
      const sql = `from (select found.* from ${given.sql} ${found} order by given.place) as in_order`;
      return { columns, sql, parameters: given.parameters, preparedFor: version };
    },
    update(writes, column) {
      const given = new Given(casts, column);
      const where = given.matches(writes.map(({ key }) => key));
      const assignments = Object.keys(writes[0]?.values ?? {}).map((field) => {
        const values = writes.map((write) => storedIn(write.values, field));
        return `${quoteName(field)} = ${given.add(field, values)}`;
      });
      const sql = `update ${quotedName} as target set ${assignments.join(', ')} from ${given.sql} where ${where}`;
      return { sql, parameters: given.parameters, preparedFor: version };
    },
  };
}

/** Many rows' values as the table `given` of a statement, with one array of texts for each column. */
class Given {
  readonly parameters: unknown[] = [];

  constructor(
    private readonly casts: Map<string, string>,
    private readonly column: (field: string) => Column,
  ) {}

  get sql(): string {
    // The subquery hides how many values there are, so the plan looks each row up by its key.
    const arrays = this.parameters.map((_, index) => `(select $${index + 1}::text[])`);
    return `unnest(${arrays}) with ordinality as given (${arrays.map((_, index) => `value${index}`)}, place)`;
  }

  /** Returns the SQL that stands for one of the values. */
  add(field: string, values: Value[]): string {
    const column = this.column(field);
    const index = this.parameters.push(values.map((value) => toParameter(value, column))) - 1;
    return `given.value${index}::${this.casts.get(field)}`;
  }

  matches(keys: Row[]): string {
    const equalities = Object.keys(keys[0] ?? {}).map((field) => {
      const values = keys.map((key) => fieldOf(key, field));
      return `target.${quoteName(field)} = ${this.add(field, values)}`;
    });
    return equalities.join(' and ');
  }
}
