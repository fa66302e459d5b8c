import type { RowEvent, Trigger } from '../../domain/connector.js';
import type { Description, Referrer } from '../sql/driver.js';
import type { SqliteFile } from './file.js';

/** A key that names no columns refers to the primary key. One that leads nowhere is left to the write. */
const referrersSql = `
  select child.name, json_group_array(own.name), json_group_array(other.name), key.on_delete,
    json_group_array(json_array(own.type, other.type))
  from sqlite_schema as child
  join pragma_foreign_key_list(child.name) as key
  join pragma_table_xinfo(child.name) as own on own.name = key."from" collate nocase
  left join pragma_table_xinfo(key."table") as other
    on iif(key."to" is null, other.pk = key.seq + 1, other.name = key."to" collate nocase)
  where child.type = 'table' and key."table" = ? collate nocase
  group by child.name, key.id having count(other.name) = count(*) order by child.name, key.id`;

export function referrersOf(file: SqliteFile, { shape, uniqueKeys }: Description): Referrer[] {
  const keys = file.all<[string, string, string, string, string]>(referrersSql, [shape.name]);
  return keys.map(([name, own, other, action, declared]) => {
    const [from, to]: [string[], string[]] = [JSON.parse(own), JSON.parse(other)];
    // A reference is compared by the collation of the key that it refers to.
    const key = uniqueKeys.find(({ fields }) => fields.length === to.length && to.every((one) => fields.includes(one)));
    const collations = new Map(from.map((field, index) => [field, key?.collations?.get(to[index] ?? '') ?? 'binary']));
    // By its affinity too: the text '1' refers to the integer 1.
    const types: [own: string, other: string][] = JSON.parse(declared);
    const mayBeText = from.filter((_, index) => !isNumeric(types[index]?.[0]) && isNumeric(types[index]?.[1]));
    const conversions = new Map(mayBeText.map((field) => [field, asNumberIfAny]));
    const onDelete = action === 'CASCADE' ? 'delete' : action.startsWith('SET') ? 'set' : 'refuse';
    return { name, from, to, onDelete, collations, conversions };
  });
}

/** Whether a column of this type stores text as a number where it can. */
function isNumeric(declaredType = ''): boolean {
  return /int/i.test(declaredType) || !/char|clob|text|blob|^(any)?$/i.test(declaredType);
}

function asNumberIfAny(operand: string): string {
  return `iif(cast(${operand} as numeric) = ${operand}, cast(${operand} as numeric), ${operand})`;
}

/** SQLite keeps a trigger only as the text that made it. */
const firing = /\b(delete|insert|update)(?:\s+of\b(.+?))?\s+on\b/is;

export function triggersOf(file: SqliteFile, { shape }: Description): Trigger[] {
  const sql =
    "select name, sql from sqlite_schema where type = 'trigger' and tbl_name = ? collate nocase order by name";
  return file.all<[string, string]>(sql, [shape.name]).map(([name, text]) => {
    const [, event = 'update', list] = firing.exec(text) ?? [];
    const named = list?.split(',').map((field) => field.replace(/^[\s"'`[]+|[\s"'`\]]+$/g, '').toLowerCase());
    const fields = named && shape.columns.map(({ name }) => name).filter((one) => named.includes(one.toLowerCase()));
    return {
      name,
      event: event.toLowerCase() as RowEvent,
      fields: fields?.length === named?.length ? fields : undefined,
    };
  });
}
