import { z } from 'zod';
import { fieldsNamed } from '../../domain/column.js';
import { at, atAsync, badInput } from '../../domain/errors.js';
import { onConflictSchema, type Target, tableLabel, targetOf } from '../../domain/run/definition.js';
import { newValues, tableName } from '../../domain/run/job.js';
import type { Resources } from '../attempt.js';
import { rowAction } from '../rows/index.js';
import { References } from '../rows/references.js';
import { asTarget } from '../rows/target.js';
import { checkSet, columnsSetBy } from '../rows/values.js';
import { checkValues, compileInsert, findExisting, updatesOf } from './values.js';

const name = z.string().min(1);

const insertSchema = z
  .strictObject({
    into: tableName,
    values: newValues,
    onConflict: onConflictSchema.optional(),
    /** The unique key that `onConflict` is about. */
    key: z.union([name, z.array(name).min(1)]).optional(),
    /** What `onConflict: update` sets in a row that exists. Default: the values. */
    set: newValues.optional(),
  })
  .refine(({ set, onConflict }) => !set || onConflict === 'update', {
    path: ['set'],
    error: 'needs `onConflict: update`',
  });

export type Insert = z.infer<typeof insertSchema>;

declare module '../../domain/run/job.js' {
  interface ActionSpecs {
    insert: Insert;
  }
}

/** Adds rows. An item whose key has a row already fails, leaves it, or updates it. */
export const insert = rowAction<Insert>({
  name: 'insert',
  schema: insertSchema,
  rows: ({ into, values, set }) => ({
    table: { name: into, place: 'insert.into' },
    values: [...Object.entries(values), ...Object.entries(set ?? {})],
  }),

  async define(resources, selected, spec) {
    const definition = { ...selected, target: await defineTarget(resources, spec) };
    // An undo deletes, so it must be able to see what refers to a row.
    await atAsync('insert', () => References.load(resources, definition));
    const set = checkValues(definition, spec.values);
    checkSet(resources, definition, spec.set ?? updatesOf(definition, set), spec.set ? 'insert.set' : 'insert.values');
    return { definition, set };
  },

  checkSet,
  compile: compileInsert,
  findTargets: findExisting,
  fields: (definition, { set }) =>
    columnsSetBy(definition, [
      ...targetOf(definition).rowKey,
      ...Object.keys({ ...set, ...updatesOf(definition, set) }),
    ]),
});

async function defineTarget(resources: Resources, spec: Insert): Promise<Target> {
  const { ref, table } = await atAsync('insert.into', () => resources.connections.resolve(spec.into));
  const { onConflict = 'fail' } = spec;
  const label = tableLabel(ref);
  const uniqueKeys = table.wholeRows?.uniqueKeys ?? [];
  const given = at('insert.values', () => fieldsNamed(Object.keys(spec.values), ref.columns, label));
  const among = (fields: string[]): string[] | undefined =>
    uniqueKeys.find((key) => key.every((field) => fields.includes(field)));
  const named = spec.key === undefined ? null : at('insert.key', () => fieldsNamed(spec.key ?? [], ref.columns, label));
  const key = among(named?.filter((field) => given.includes(field)) ?? given);
  const link = { table: ref, key: key ?? table.shape.primaryKey, from: [] };
  const target = { ...(await asTarget(resources, 'insert.into', link, table)), change: 'insert' as const, onConflict };
  if (!table.wholeRows) return target;

  const known = `Its unique keys are: ${uniqueKeys.map((fields) => `(${fields.join(', ')})`).join(', ') || 'none'}.`;
  if (named && key?.length !== named.length) {
    throw badInput(`insert.key: name a unique key of ${label} whose columns are all among the values. ${known}`);
  }
  if (target.rowKey.length === 0) {
    throw badInput(
      `insert: ${label} has no primary key and the values give no unique key, so an undo could not find a row again.`,
    );
  }
  if (!key && onConflict !== 'fail') {
    throw badInput(
      `insert.onConflict: the values give no unique key of ${label}, so no row can be in conflict. ${known}`,
    );
  }
  // A null for the key asks the database to make one.
  const columns = ref.columns.map((column) => ({
    ...column,
    nullable: column.nullable || table.shape.primaryKey.join() === column.name,
  }));
  return { ...target, table: { ...ref, columns } };
}
