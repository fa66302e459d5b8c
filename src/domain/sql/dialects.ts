import type { Column } from '../column.js';
import type { Syntax } from './queries.js';
import type { Sql } from './script.js';

export function quoted(name: string, syntax: Syntax): string {
  const quote = syntax === 'mysql' ? '`' : '"';
  return quote + name.replaceAll(quote, quote + quote) + quote;
}

/**
 * Converts an expression as assigning it to the column would. What is left to the write, such as checking a length,
 * comes out the same there.
 */
export const asAssigned: Record<Syntax, (value: Sql, column: Column) => Sql> = {
  postgres(value, { type }) {
    // A cast would cut a text short where an assignment refuses it.
    const unbounded = type
      .replace(/^(character varying|bit varying)\(\d+\)/, '$1')
      .replace(/^character\(\d+\)/, 'bpchar')
      .replace(/^bit\(\d+\)/, '"bit"');
    return ['cast((', value, `) as ${unbounded})`];
  },
  // Only SQLite knows how it spells a float. Any other affinity acts at the write.
  sqlite: (value, { kind }) =>
    kind === 'text'
      ? ['case typeof((', value, ")) when 'blob' then (", value, ') else cast((', value, ') as text) end']
      : ['(', value, ')'],
  mysql: asMysqlAssigns,
};

/** A quotient has more digits than a SELECT shows of it, and an assignment gets them all. */
function asMysqlAssigns(value: Sql, { kind, type }: Column): Sql {
  const [, name = '', size = '0', scale = '0'] = /^(\w*)(?:\((\d+)(?:,(\d+))?\))?/.exec(type) ?? [];
  const plain = ['(', value, ')'];
  const cast = (to: string): Sql => ['cast(', plain, `as ${to})`];
  if (name.endsWith('int') && kind === 'number') {
    // A float's half goes to the even integer, as with `round`. Any other goes up, as with a cast.
    const isHalf = ['charset(', plain, ") = 'binary' and abs(", cast('decimal(65, 30)'), '% 1) = 0.5'];
    return ['if(', isHalf, ', cast(round(', plain, ') as decimal(65)),', cast('decimal(65)'), ')'];
  }
  if (name === 'enum') {
    // A number means the label at that position, even where the labels are digits.
    const label = ['elt(', plain, `, ${type.slice('enum('.length, type.lastIndexOf(')'))})`];
    const byPosition = ['coalesce(', label, ", concat('position ',", cast('char'), '))'];
    return [
      'if(charset(',
      plain,
      ") = 'binary' and",
      cast('char'),
      "regexp '^[0-9]+$',",
      byPosition,
      ',',
      cast('char'),
      ')',
    ];
  }
  if (name === 'decimal') return cast(`decimal(65, ${scale})`);
  if (name === 'float' || name === 'double') return cast('double');
  if (name === 'bit') return cast('unsigned');
  if (name === 'date') return cast('date');
  if (name === 'datetime' || name === 'time') return cast(`${name}(${size})`);
  if (name === 'timestamp') return cast(`datetime(${size})`);
  if (/(binary|blob)$/.test(name)) return cast('binary');
  return /(char|text)$/.test(name) ? cast('char') : plain;
}

/** The SQL of a column's default, given its table as SQL and its name. An identity's is the call that counts it up. */
export const postgresDefaultSql = `
  select coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0),
    case when a.attidentity <> '' then format('nextval(%L)', pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)) end,
    'null')
  from pg_attribute a join pg_type t on t.oid = a.atttypid
  left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
  where a.attrelid = $1::regclass and a.attname = $2`;

/** The table's column, if any, in which a 0 asks for the next number. It takes the database, or null, and the table. */
export const mysqlCounterSql = `
  select column_name from information_schema.columns
  where table_schema = coalesce(?, database()) and table_name = ? and extra like '%auto_increment%'
    and not find_in_set('NO_AUTO_VALUE_ON_ZERO', @@sql_mode)`;
