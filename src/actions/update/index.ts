import { z } from 'zod';
import type { Table } from '../../domain/connector.js';
import { atAsync, badInput } from '../../domain/errors.js';
import { viewOf, viewOfChange } from '../../domain/report/item-view.js';
import { scalarSchema } from '../../domain/run/correction.js';
import type { Definition, Link, TableRef, Target } from '../../domain/run/definition.js';
import { itemColumns, tableLabel, targetOf } from '../../domain/run/definition.js';
import { match, tableName } from '../../domain/run/job.js';
import type { Action } from '../action.js';
import type { Resources } from '../attempt.js';
import { defineLink } from '../links.js';
import { FilterCheck } from './filter-check.js';
import { lookForLateWrites, settleOpenWrites } from './open-writes.js';
import { previewChanges, previewWrites } from './preview.js';
import { RowWriter } from './row-writer.js';
import { checkSet, compileValues } from './values.js';

const name = z.string().min(1);

const updateSchema = z.strictObject({
  target: tableName.optional(),
  match: match.optional(),
  set: z
    .record(name, z.union(scalarSchema.options, 'give text, a number, true, false or null; a template needs quotes'))
    .refine((fields) => Object.keys(fields).length > 0, 'name at least one field'),
});

type Update = z.infer<typeof updateSchema>;

declare module '../../domain/run/job.js' {
  interface ActionSpecs {
    update: Update;
  }
}

/** A REST record is read, then written. */
const requestsPerRecord = 2;

/** Sets fields of rows that exist. */
export const update: Action<Update> = {
  name: 'update',
  schema: updateSchema,
  takes: ['batch', 'trial'],
  reach: async () => 'reversible',

  async define(resources, selected, spec) {
    const target = await defineTarget(resources, spec, selected);
    if (target.table.rest && selected.job.pace?.batch !== undefined) {
      throw badInput(
        `pace.batch: ${tableLabel(target.table)} is a REST resource, which has no transactions for a batch to share. Remove it.`,
      );
    }
    const definition = { ...selected, target };
    return { definition, set: checkSet(resources, definition, spec.set, 'update.set') };
  },

  checkSet,
  compile: async (_, definition, revision, run) => compileValues(definition, revision, run),
  preview: async (attempt, definition) => previewWrites(attempt, targetOf(definition)),
  previewChanges,

  rateCost({ connections }, definition) {
    const { table } = targetOf(definition);
    const meter = connections.meter(table.connection);
    if (table.rest) return { meter, costPerItem: requestsPerRecord, prepays: true };
    // A database without a limit never asks for a wait.
    return meter.limit.intervalMs > 0 ? { meter, costPerItem: 1, prepays: false } : null;
  },

  async open(dispatch, definition) {
    const { attempt } = dispatch;
    const { context, run } = attempt;
    if (run.counts.started > 0) await settleOpenWrites(context, run.id);
    const revision = await attempt.reader.revision();
    const target = targetOf(definition);
    context.connections.checkWritable(target.table, Object.keys(revision.set));
    const { watched } = compileValues(definition, revision, run);
    const filter = new FilterCheck(attempt, definition, revision);
    return new RowWriter(dispatch, target, await context.connections.table(target.table), watched, filter);
  },

  async settle({ context, run }) {
    if (run.counts.started > 0) await settleOpenWrites(context, run.id);
    if (run.strays) await lookForLateWrites(context, run.id);
  },

  views(_, { set }) {
    const fields = Object.keys(set);
    return {
      fields,
      reversible: true,
      item: (item) => viewOf(item, fields),
      change: (item, change) => viewOfChange(item, change, fields),
    };
  },
};

async function defineTarget(resources: Resources, update: Update, selection: Definition): Promise<Target> {
  const { source, groupBy } = selection;
  const asTarget = async (link: Link, table: Table, isSource: boolean): Promise<Target> => {
    const { shape } = table;
    if (!shape.writable) throw badInput(`update: ${tableLabel(link.table)} is a view. Name a table as update.target.`);
    const database = await databaseName(resources, link.table, table);
    return {
      ...link,
      ...(database !== link.table.identity && { database }),
      isSource,
      rowKey: shape.primaryKey.length > 0 ? shape.primaryKey : link.key,
    };
  };
  const { target: name, match } = update;
  const named =
    name === undefined ? null : (await atAsync('update.target', () => resources.connections.resolve(name))).ref;
  const own = groupBy ? null : source.table;
  if (own && !match && (!named || tableLabel(named) === tableLabel(own))) {
    return asTarget({ table: own, key: source.key, from: source.key }, await resources.connections.table(own), true);
  }
  if (name === undefined)
    throw badInput('update.target: name the table to change, since these items are not its rows.');
  const { link, table } = await atAsync('update.match', () =>
    defineLink(resources, name, match ?? groupBy ?? source.key, itemColumns(selection)),
  );
  return asTarget(link, table, false);
}

/** The first address under which this ledger saw the database. Runs of earlier versions name their rows by an address too. */
async function databaseName({ ledger }: Resources, { identity }: TableRef, table: Table): Promise<string> {
  const id = await table.databaseId?.();
  if (!id) return identity;
  await ledger.notes.add('database', id, identity);
  return String(await ledger.notes.get('database', id));
}
