import type { Trigger } from '../../domain/connector.js';
import type { Description, Referrer } from '../sql/driver.js';
import type { Session } from './session.js';

/**
 * The key of a partitioned table is listed again for each of its partitions. A reference is compared by the operator of
 * the key that it refers to, and by that key's collation if it is blind: a varchar 'ab' refers to a char(3) 'ab '.
 */
const referrersSql = `
  select n.nspname || '.' || r.relname as name,
    json_agg(own.attname order by k.place) as "from", json_agg(other.attname order by k.place) as "to",
    json_agg(concat(
      case when compared.oid <> own.atttypid and compared.typtype <> 'p'
        and (own.atttypid, compared.oid) <> ('varchar'::regtype, 'text'::regtype) then '::' || format_type(compared.oid, -1) end,
      (select format(' collate %s.%I', collnamespace::regnamespace, collname) from pg_collation
        where oid = other.attcollation and oid <> own.attcollation and not collisdeterministic)
    ) order by k.place) as suffixes,
    json_agg(own.attname order by k.place) filter (where to_jsonb(c) -> 'confdelsetcols' @> to_jsonb(k.own)) as sets,
    case when c.confdeltype = 'c' then 'delete' when c.confdeltype in ('n', 'd') then 'set' else 'refuse' end as "onDelete",
    not (has_schema_privilege(n.oid, 'usage') and has_table_privilege(r.oid, 'select'))
      or row_security_active(r.oid) as "isHidden"
  from pg_constraint c
  join pg_class r on r.oid = c.conrelid
  join pg_namespace n on n.oid = r.relnamespace
  cross join unnest(c.conkey, c.confkey, c.conpfeqop) with ordinality as k (own, other, equals, place)
  join pg_operator equals on equals.oid = k.equals
  join pg_type compared on compared.oid = equals.oprright
  join pg_attribute own on own.attrelid = c.conrelid and own.attnum = k.own
  join pg_attribute other on other.attrelid = c.confrelid and other.attnum = k.other
  where c.contype = 'f' and (c.confrelid = $1::regclass or c.confrelid in (select relid from pg_partition_tree($1::regclass)))
    and not exists (
      select from pg_constraint whole where whole.oid = c.conparentid
        and (whole.conrelid <> c.conrelid or c.confrelid <> $1::regclass))
  group by c.oid, c.confdeltype, n.oid, n.nspname, r.oid, r.relname
  order by name, c.oid`;

/** A partition has copies of its table's triggers, and perhaps some of its own. */
const triggersSql = `
  select distinct t.tgname as name, e.event,
    (select jsonb_agg(attname) from pg_attribute
      where attrelid = t.tgrelid and attnum = any (t.tgattr) and e.event = 'update') as fields
  from pg_trigger t
  join (values (4, 'insert'), (8, 'delete'), (16, 'update')) as e (bit, event) on t.tgtype & e.bit <> 0
  where (t.tgrelid = $1::regclass or t.tgrelid in (select relid from pg_partition_tree($1::regclass)))
    and not t.tgisinternal and t.tgenabled in ('O', 'A')
  order by name`;

export async function referrersOf(session: Session, { quotedName }: Description): Promise<Referrer[]> {
  const keys = await session.catalogue<Referrer & { suffixes: string[] }>(referrersSql, [quotedName]);
  return keys.map(({ suffixes, sets, ...key }) => {
    const conversions = key.from.flatMap((field, index) =>
      suffixes[index] ? [[field, (operand: string) => operand + suffixes[index]] as const] : [],
    );
    return { ...key, sets: sets ?? undefined, conversions: new Map(conversions) };
  });
}

export async function triggersOf(session: Session, { quotedName }: Description): Promise<Trigger[]> {
  const triggers = await session.catalogue<Trigger>(triggersSql, [quotedName]);
  return triggers.map((trigger) => ({ ...trigger, fields: trigger.fields ?? undefined }));
}
