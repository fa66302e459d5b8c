import type { Column } from '../../domain/column.js';
import type { Answer } from '../../domain/connector.js';
import type { Value } from '../../domain/value.js';
import { shorten } from '../../domain/words.js';
import { type Description, type ForeignKey, quoteName } from '../sql/driver.js';
import { answer, itemRefused } from '../sql/refused.js';
import type { Session } from './session.js';
import { fromPrinted, toParameter } from './values.js';

/** A parent that this login cannot read in full says nothing. A key to a partitioned table is listed again for each partition. */
const foreignKeysSql = `
  select p.relname as parent, n.nspname as schema,
    json_agg(own.attname order by k.place) as "from", json_agg(other.attname order by k.place) as "to"
  from pg_constraint c
  join pg_class p on p.oid = c.confrelid
  join pg_namespace n on n.oid = p.relnamespace
  cross join unnest(c.conkey, c.confkey) with ordinality as k (own, other, place)
  join pg_attribute own on own.attrelid = c.conrelid and own.attnum = k.own
  join pg_attribute other on other.attrelid = c.confrelid and other.attnum = k.other
  where c.conrelid = $1::regclass and c.contype = 'f'
    and not to_jsonb(c) @> any (array['{"conenforced": false}', '{"conperiod": true}']::jsonb[])
    and not exists (select from pg_constraint whole where whole.oid = c.conparentid and whole.conrelid = c.conrelid)
    and has_schema_privilege(n.oid, 'usage') and not row_security_active(p.oid)
  group by c.oid, p.oid, n.nspname, p.relname
  having bool_and(has_column_privilege(p.oid, other.attnum, 'select'))
  order by c.oid`;

export async function foreignKeysOf(session: Session, { quotedName }: Description): Promise<ForeignKey[]> {
  const keys = await session.catalogue<ForeignKey & { schema: string }>(foreignKeysSql, [quotedName]);
  return keys.map(({ schema, ...key }) => ({ ...key, quotedParent: `${quoteName(schema)}.${quoteName(key.parent)}` }));
}

/**
 * Assigns each value to a variable of the column's type, which converts it as an UPDATE would. Only a block can go on
 * after an error, and a block has neither parameters nor a result. So the values pass through two cursors, which end
 * with the transaction that `session` must be in.
 */
export async function convertValues(session: Session, column: Column, values: Value[]): Promise<Answer<Value>[]> {
  const texts = await Promise.all(values.map((value) => answer(async () => toParameter(value, column))));
  // As bytes, so that one text with a NUL in it does not fail the statement.
  const given = texts.map((text) => (text.ok && text.value !== null ? Buffer.from(text.value) : null));
  const block = `
    declare
      given refcursor := 'holdpoint_given';
      answers refcursor := 'holdpoint_answers';
      bytes bytea;
      stored ${column.type};
      printed text[] := '{}';
      problems text[] := '{}';
    begin
      for place in 1 .. 2147483647 loop
        fetch given into bytes;
        exit when not found;
        begin
          stored := convert_from(bytes, 'UTF8');
          printed[place] := case when bytes is not null then format('%s', stored) end;
          problems[place] := null;
        exception when others then
          printed[place] := null;
          problems[place] := sqlerrm;
        end;
      end loop;
      open answers for select *, null::${column.type} from unnest(printed, problems);
    end`;
  await session.run({ sql: 'declare holdpoint_given cursor for select unnest($1::bytea[])', parameters: [given] });
  await session.run({ sql: `do '${block.replaceAll("'", "''")}'`, parameters: [] });
  const { rows, fields } = await session.run({ sql: 'fetch all from holdpoint_answers', parameters: [] });
  return texts.map((text, index) => {
    const [printed = null, problem] = rows[index] ?? [];
    if (!text.ok) return text;
    if (problem) return { ok: false, refusal: itemRefused(shorten(problem, 300)).refusal };
    return { ok: true, value: fromPrinted(printed, fields[2]?.dataTypeID ?? 0) };
  });
}
