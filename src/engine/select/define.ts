import type { Column } from '../../domain/column.js';
import { parseCondition } from '../../domain/condition/index.js';
import type { Table } from '../../domain/connector.js';
import { at, atAsync, badInput } from '../../domain/errors.js';
import { refuseIfPruned } from '../../domain/pruning.js';
import {
  type Definition,
  itemColumns,
  itemShape,
  itemSource,
  type Link,
  type Lookup,
  type PlanLink,
  sourceColumns,
  type TableRef,
  type Target,
  tableLabel,
} from '../../domain/run/definition.js';
import type { Job } from '../../domain/run/job.js';
import type { Revision } from '../../domain/run/revision.js';
import { stateInWords } from '../../domain/run/run.js';
import type { Scalar } from '../../domain/value.js';
import type { Resources } from '../attempt.js';
import { checkSet } from '../correct/check-correction.js';
import { columnNamed, fieldsNamed } from './field-names.js';
import { defineEffectTarget } from './outlet.js';
import { loadRules } from './rules.js';
import { checkCount, checkKey, onlyColumn } from './source.js';
import { defineOwnSource, taskOf } from './task/declared.js';

export interface Defined {
  definition: Definition;
  revision: Revision;
}

/** Resolves and checks everything that a job names. A job that is refused leaves no run behind. */
export async function define(
  resources: Resources,
  job: Job,
  params: Record<string, Scalar>,
  author: string,
  plan?: PlanLink,
): Promise<Defined> {
  const { select, expect } = job;
  if (expect?.min !== undefined && expect.max !== undefined && expect.min > expect.max) {
    throw badInput('expect: min is above max.');
  }
  const withSource = (source: Definition['source']): Promise<Defined> =>
    defineWith(resources, { job, params, author, plan }, source);
  const defined = await withSource(
    (select.file ?? select.upload)
      ? await (await import('./file/define-file.js')).defineFile(resources, job, withSource)
      : await defineSource(resources, job),
  );
  const { definition } = defined;
  const condition = select.where === undefined ? null : parseCondition(select.where, sourceColumns(definition), params);
  await checkCount(resources, definition, condition);
  const checked = (): Promise<void> => checkKey(resources, definition, condition);
  await (definition.source.file ? checked() : atAsync('select.key', checked));
  return defined;
}

async function defineWith(
  resources: Resources,
  { job, params, author, plan }: Pick<Definition, 'job' | 'params' | 'author' | 'plan'>,
  source: Definition['source'],
): Promise<Defined> {
  const { select } = job;
  const lookups: Lookup[] = [];
  for (const [name, lookup] of Object.entries(select.with ?? {})) {
    lookups.push(await atAsync(`select.with.${name}`, () => defineLookup(resources, name, lookup, source.columns)));
  }
  const { groupBy: grouping, where } = select;
  const groupBy =
    grouping === undefined ? null : at('select.groupBy', () => fieldsNamed(grouping, source.columns, 'The selection'));
  const selection = { source, lookups, groupBy };
  if (where !== undefined) at('select.where', () => parseCondition(where, sourceColumns(selection), params));
  for (const field of job.preview?.sum ?? []) {
    at('preview.sum', () => columnNamed(field, sourceColumns(selection), 'The selection'));
  }

  const definition: Definition = {
    job,
    params,
    author,
    startedAt: new Date(resources.ledger.clock()).toISOString(),
    ...selection,
    target: job.update ? await defineTarget(resources, job.update, selection) : null,
    plan,
    outlet: await defineEffectTarget(resources, job),
  };
  if (definition.target?.table.rest && job.pace?.batch !== undefined) {
    throw badInput(
      `pace.batch: ${tableLabel(definition.target.table)} is a REST resource, which has no transactions for a batch to share. Remove it.`,
    );
  }
  const set = job.update ? checkSet(resources, definition, job.update.set, 'update.set') : {};
  if (definition.outlet) await loadRules(resources, definition, { filter: [], set }, { id: '', title: '' });
  if (definition.outlet?.task && (select.own || !/\{[{%]/.test(JSON.stringify(job.task?.input ?? {})))) {
    (await import('./task/items.js')).inputWithoutItem(await taskOf(resources, definition.outlet), definition);
  }
  // A group's filter is about its members, so it says nothing about the group as an item.
  return { definition, revision: { filter: where === undefined || groupBy ? [] : [{ where }], set } };
}

async function defineSource(resources: Resources, job: Job): Promise<Definition['source']> {
  const { select } = job;
  if (select.own) return defineOwnSource(resources, job);
  const { from = '', run, key } = select;
  if (select.one) return { table: null, columns: [onlyColumn], key: [onlyColumn.name] };
  if (run !== undefined) {
    if (key !== undefined) throw badInput('select.key: the items of a run keep the key that they have.');
    return atAsync('select.run', () => sourceFromRun(resources, run));
  }
  const { ref, table } = await atAsync('select.from', () => resources.connections.resolve(from));
  const fields = at('select.key', () => fieldsNamed(key ?? table.shape.primaryKey, ref.columns, tableLabel(ref)));
  if (fields.length === 0) {
    throw badInput(`select.key: ${tableLabel(ref)} has no primary key. Name the fields that tell its rows apart.`);
  }
  return { table: ref, columns: ref.columns, key: fields };
}

async function sourceFromRun({ ledger, connections }: Resources, runId: string): Promise<Definition['source']> {
  const earlier = ledger.read(runId);
  const run = await earlier.load();
  refuseIfPruned(run, 'cannot be selected from');
  const { state } = run;
  if (state !== 'completed' && state !== 'aborted') {
    throw badInput(
      `Run ${runId} ${stateInWords(state)}. Its done items can be selected once it is completed or aborted.`,
    );
  }
  const definition = await earlier.definition();
  const { table, key } = itemSource(definition);
  if (!table) return { table, columns: itemShape(definition).columns, key };
  const { columns } = (await connections.table(table)).shape;
  return { table: { ...table, columns }, columns, key };
}

const reservedNames = ['item', 'items', 'current', 'params', 'run', 'steps'];

async function defineLookup(
  resources: Resources,
  name: string,
  { from, match }: { from: string; match: Record<string, string> },
  columns: Column[],
): Promise<Lookup> {
  const taken = columns.some((column) => column.name === name || column.name.startsWith(`${name}.`));
  if (taken || reservedNames.includes(name) || !/^\p{L}[\p{L}\p{N}_]*$/u.test(name)) {
    throw badInput(
      `Choose another name: a plain word that is no field of the selection, nor ${reservedNames.join(', ')}.`,
    );
  }
  return { name, ...(await defineLink(resources, from, match, columns)).link };
}

async function defineLink(
  { connections }: Resources,
  tableName: string,
  match: Record<string, string> | string[],
  columns: Column[],
): Promise<{ link: Link; table: Table }> {
  const { ref, table } = await connections.resolve(tableName);
  const [key, from] = Array.isArray(match)
    ? [table.shape.primaryKey, match]
    : [Object.keys(match), Object.values(match)];
  if (key.length !== from.length) {
    throw badInput(
      `The primary key of ${tableLabel(ref)} does not pair up with the item's key (${from.join(', ')}). Give \`match\`.`,
    );
  }
  const link = {
    table: ref,
    key: fieldsNamed(key, ref.columns, tableLabel(ref)),
    from: from.map((field) => columnNamed(field, columns, 'The item').name),
  };
  return { link, table };
}

/** The first address under which this ledger saw the database. Runs of earlier versions name their rows by an address too. */
async function databaseName({ ledger }: Resources, { identity }: TableRef, table: Table): Promise<string> {
  const id = await table.databaseId?.();
  if (!id) return identity;
  await ledger.notes.add('database', id, identity);
  return String(await ledger.notes.get('database', id));
}

async function defineTarget(
  resources: Resources,
  update: NonNullable<Job['update']>,
  selection: Pick<Definition, 'source' | 'lookups' | 'groupBy'>,
): Promise<Target> {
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
