import type { Column } from '../../domain/column.js';
import { type Description, quoteName } from '../sql/driver.js';
import { chooseTable, type NamedTable } from '../sql/table-name.js';
import { batchStatements, insertLock } from './batch.js';
import { inTransaction, type Session } from './session.js';
import { builtInKind, canHold, toParameter } from './values.js';

interface Relation {
  id: string;
  schema: string;
  name: string;
  onSearchPath: boolean;
  writable: boolean;
  /** Its indexes say nothing about the rows of tables that inherit from it. */
  hasChildren: boolean;
  hidesRows: boolean;
}

interface Attribute extends Omit<Column, 'kind'> {
  typeId: string;
  /** The type without its length, since a cast to varchar(3) would cut a longer text short. */
  cast: string;
  isText: boolean;
  collationId: string;
  isIdentity: boolean;
}

const relationsSql = `
  select c.oid as id, n.nspname as schema, c.relname as name, pg_table_is_visible(c.oid) as "onSearchPath",
    c.relkind in ('r', 'p') as writable, c.relkind = 'r' and c.relhassubclass as "hasChildren",
    row_security_active(c.oid) as "hidesRows"
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)'
    and ($1::text is null or $1::text in (c.relname::text, n.nspname || '.' || c.relname))
  order by n.nspname, c.relname`;

const attributesSql = `
  with recursive resolved as (
    select attnum, atttypid as type_id, atttypmod as modifier, attnotnull as not_null
    from pg_attribute where attrelid = $1 and attnum > 0 and not attisdropped
    union all
    select r.attnum, t.typbasetype, t.typtypmod, r.not_null or t.typnotnull
    from resolved r join pg_type t on t.oid = r.type_id and t.typtype = 'd'
  )
  select a.attname as name, t.oid as "typeId", format_type(t.oid, r.modifier) as type, format_type(t.oid, -1) as cast,
    t.typtype = 'e' or t.typname = 'citext' as "isText", a.attcollation as "collationId",
    not r.not_null as nullable, a.attgenerated <> '' or a.attidentity = 'a' as generated,
    a.attidentity = 'a' as "isIdentity"
  from resolved r
  join pg_type t on t.oid = r.type_id and t.typtype <> 'd'
  join pg_attribute a on a.attrelid = $1 and a.attnum = r.attnum
  order by r.attnum`;

// An index under another collation than its column's may tell apart what "=" does not.
const uniqueKeysSql = `
  select i.indisprimary as "isPrimary", json_agg(a.attname order by k.position) as fields
  from pg_index i
  cross join generate_series(0, i.indnkeyatts - 1) as k(position)
  join pg_attribute a on a.attrelid = i.indrelid and a.attnum = i.indkey[k.position]
  where i.indrelid = $1 and i.indisunique and i.indisvalid and i.indpred is null and i.indexprs is null
  group by i.indexrelid, i.indisprimary
  having i.indisprimary or bool_and(a.attcollation = i.indcollation[k.position])
  order by i.indisprimary desc`;

/** All tables, or only those with exactly this name. */
export async function listTables(session: Session, exactName: string | null): Promise<(Relation & NamedTable)[]> {
  const relations = await session.catalogue<Relation>(relationsSql, [exactName]);
  return relations.map((relation) => {
    const { schema, name, onSearchPath } = relation;
    return { ...relation, spellings: [`${schema}.${name}`, ...(onSearchPath ? [name] : [])] };
  });
}

/** Null if the role has lost the right, which all have by default, to read the cluster's id. */
export async function databaseIdOf(session: Session): Promise<string | null> {
  const [allowed] = await session.catalogue(
    "select 1 where has_function_privilege('pg_control_system()', 'execute')",
    [],
  );
  if (!allowed) return null;
  const sql = `select system_identifier || '/' || d.oid as id
    from pg_control_system(), pg_database d where d.datname = current_database()`;
  return (await session.catalogue<{ id: string }>(sql, []))[0]?.id ?? null;
}

async function findTable(session: Session, name: string): Promise<Relation & NamedTable> {
  const exact = (await listTables(session, name)).filter((table) => table.spellings.includes(name));
  return chooseTable(name, exact.length > 0 ? exact : await listTables(session, null));
}

export async function describeTable(session: Session, name: string): Promise<Description> {
  const table = await findTable(session, name);
  const attributes = await session.catalogue<Attribute>(attributesSql, [table.id]);
  const keys = await session.catalogue<{ isPrimary: boolean; fields: string[] }>(uniqueKeysSql, [table.id]);
  const casts = new Map(attributes.map((attribute) => [attribute.name, attribute.cast]));
  const quotedName = `${quoteName(table.schema)}.${quoteName(table.name)}`;
  const description: Description = {
    shape: {
      name: table.spellings[0],
      columns: attributes.map(toColumn),
      primaryKey: keys.find((key) => key.isPrimary)?.fields ?? [],
      writable: table.writable,
    },
    quotedName,
    uniqueKeys: table.hasChildren ? [] : keys,
    version: attributes.map(({ typeId, type, collationId }) => `${typeId} ${type} ${collationId}`).join(),
    hidesRows: table.hidesRows,
    updateVerb: 'update',
    lockClause: 'for no key update',
    deleteLockClause: 'for update',
    awaitInserts: { sql: insertLock(quotedName, ''), parameters: [] },
    identityColumns: attributes.filter(({ isIdentity }) => isIdentity).map(({ name }) => name),
    whyNoDelete: table.hasChildren
      ? 'other tables inherit from it, and an undo could not tell where a row was'
      : undefined,
    casts,
    bind: (value, column, parameters) => `$${parameters.push(toParameter(value, column))}::${casts.get(column.name)}`,
    inTransaction,
    canHold,
  };
  return { ...description, batch: batchStatements(description) };
}

function toColumn({ name, type, typeId, isText, nullable, generated }: Attribute): Column {
  return { name, kind: builtInKind(Number(typeId)) ?? (isText ? 'text' : 'other'), type, nullable, generated };
}
