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
  mysql: (value, { kind, type }) =>
    kind === 'text' && !/^(enum|set)\b/i.test(type) ? ['cast((', value, ') as char)'] : ['(', value, ')'],
};

/** The SQL of a column's default, given its table as SQL and its name. An identity's is the call that counts it up. */
export const postgresDefaultSql = `
  select coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0),
    case when a.attidentity <> '' then format('nextval(%L)', pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)) end,
    'null')
  from pg_attribute a join pg_type t on t.oid = a.atttypid
  left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
  where a.attrelid = $1::regclass and a.attname = $2`;
