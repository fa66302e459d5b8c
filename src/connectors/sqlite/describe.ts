import type { Column, ColumnKind } from '../../domain/column.js';
import { type Description, quoteName, type UniqueKey } from '../sql/driver.js';
import { chooseTable, type NamedTable } from '../sql/table-name.js';
import type { SqliteFile } from './file.js';
import { bind, canHold } from './values.js';

interface Listed extends NamedTable {
  name: string;
  isView: boolean;
}

interface UniqueIndex extends UniqueKey {
  isPrimary: boolean;
}

type ColumnInfo = [name: string, type: string, notNull: bigint, keyPosition: bigint, hidden: bigint];

export function listTables(file: SqliteFile): Listed[] {
  const sql = `select name, type from sqlite_schema
    where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' order by name`;
  return file
    .all<[string, string]>(sql)
    .map(([name, type]) => ({ name, isView: type === 'view', spellings: [name, `main.${name}`] }));
}

export function describeTable(file: SqliteFile, wanted: string): Description {
  const { name, isView } = chooseTable(wanted, listTables(file));
  // Hidden is 1 for a virtual table's own columns, and above that for generated ones.
  const infos = file.all<ColumnInfo>(
    'select name, type, "notnull", pk, hidden from pragma_table_xinfo(?) where hidden <> 1 order by cid',
    [name],
  );
  const primaryKey = infos
    .filter((info) => info[3] > 0n)
    .sort((a, b) => Number(a[3] - b[3]))
    .map(([field]) => field);
  const indexes = uniqueIndexes(file, name);
  // Only an INTEGER PRIMARY KEY has no index of its own. It is the rowid, and the only key that implies NOT NULL.
  const keyIsRowid = primaryKey.length === 1 && !indexes.some((index) => index.isPrimary);
  const columns = infos.map(
    ([field, type, notNull, keyPosition, hidden]): Column => ({
      name: field,
      kind: kindOf(type),
      type,
      nullable: notNull === 0n && !(keyIsRowid && keyPosition > 0n),
      generated: hidden > 1n,
    }),
  );
  return {
    shape: { name, columns, primaryKey, writable: !isView },
    quotedName: quoteName(name),
    uniqueKeys: keyIsRowid ? [{ fields: primaryKey }, ...indexes] : indexes,
    // SQLite prepares a statement again by itself when the schema changes.
    version: '',
    updateVerb: mayReplaceRows(file, name) ? 'update or abort' : 'update',
    lockClause: '',
    bind,
    canHold,
  };
}

/**
 * ON CONFLICT REPLACE would let our write delete another row. OR ABORT prevents that, but it also overrides
 * INSERT OR IGNORE and the like in triggers, so only such tables get it.
 */
function mayReplaceRows(file: SqliteFile, table: string): boolean {
  const definitions = file.all<[string]>("select sql from sqlite_schema where type = 'table' and name = ?", [table]);
  return definitions.some(([sql]) => /\bconflict\b.*\breplace\b/is.test(sql));
}

function uniqueIndexes(file: SqliteFile, table: string): UniqueIndex[] {
  const indexes = file.all<[string, string]>(
    `select name, origin from pragma_index_list(?) where "unique" and not partial order by origin <> 'pk', name`,
    [table],
  );
  return indexes.flatMap(([index, origin]) => {
    const parts = file.all<[string, string]>('select name, coll from pragma_index_xinfo(?) where key order by seqno', [
      index,
    ]);
    const fields = parts.map(([field]) => field);
    const hasExpression = fields.some((field) => field === null);
    return hasExpression ? [] : [{ fields, collations: new Map(parts), isPrimary: origin === 'pk' }];
  });
}

/** The first rules are SQLite's own for affinity, in its order. */
export function kindOf(declaredType: string): ColumnKind {
  if (/int/i.test(declaredType)) return 'number';
  if (/char|clob|text/i.test(declaredType)) return 'text';
  if (/blob/i.test(declaredType)) return 'bytes';
  if (/real|floa|doub|^(numeric|decimal)\b/i.test(declaredType)) return 'number';
  return /^bool(ean)?\b/i.test(declaredType) ? 'boolean' : 'any';
}
