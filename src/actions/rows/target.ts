import type { Table } from '../../domain/connector.js';
import { atAsync, badInput } from '../../domain/errors.js';
import type { Definition, Link, TableRef, Target } from '../../domain/run/definition.js';
import { itemColumns, tableLabel } from '../../domain/run/definition.js';
import type { RowSpec } from '../action.js';
import type { Resources } from '../attempt.js';
import { defineLink } from '../links.js';

/** The table whose existing rows an action changes: the selection's own, or the one that it names. */
export async function matchedTarget(
  resources: Resources,
  action: string,
  { table: { name, place }, match }: RowSpec,
  selection: Definition,
): Promise<Target> {
  const { source, groupBy } = selection;
  const named = name === undefined ? null : (await atAsync(place, () => resources.connections.resolve(name))).ref;
  const own = groupBy ? null : source.table;
  if (own && !match && (!named || tableLabel(named) === tableLabel(own))) {
    const link = { table: own, key: source.key, from: source.key };
    return { ...(await asTarget(resources, place, link, await resources.connections.table(own))), isSource: true };
  }
  if (name === undefined) throw badInput(`${place}: name the table to change, since these items are not its rows.`);
  const { link, table } = await atAsync(`${action}.match`, () =>
    defineLink(resources, name, match ?? groupBy ?? source.key, itemColumns(selection)),
  );
  return asTarget(resources, place, link, table);
}

export async function asTarget(resources: Resources, place: string, link: Link, table: Table): Promise<Target> {
  const { writable, whyNotWritable = 'is a view', primaryKey } = table.shape;
  if (!writable) {
    const advice = table.shape.whyNotWritable
      ? 'A write to it could not be stopped or rolled back'
      : `Name a table as ${place}`;
    throw badInput(`${place.split('.')[0]}: ${tableLabel(link.table)} ${whyNotWritable}. ${advice}.`);
  }
  const database = await databaseName(resources, link.table, table);
  return {
    ...link,
    ...(database !== link.table.identity && { database }),
    isSource: false,
    rowKey: primaryKey.length > 0 ? primaryKey : link.key,
  };
}

/** The first address under which this ledger saw the database. Runs of earlier versions name their rows by an address too. */
async function databaseName({ ledger }: Resources, { identity }: TableRef, table: Table): Promise<string> {
  const id = await table.databaseId?.();
  if (!id) return identity;
  await ledger.notes.add('database', id, identity);
  return String(await ledger.notes.get('database', id));
}
