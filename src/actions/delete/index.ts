import { z } from 'zod';
import { atAsync, badInput } from '../../domain/errors.js';
import { targetOf } from '../../domain/run/definition.js';
import { match, tableName } from '../../domain/run/job.js';
import { noRow } from '../../domain/value.js';
import type { RowSpec } from '../action.js';
import { rowAction } from '../rows/index.js';
import { References } from '../rows/references.js';
import { matchedTarget } from '../rows/target.js';
import { mismatch } from '../rows/values.js';
import { previewDeleteChanges, previewDeletes } from './preview.js';

const deleteSchema = z.strictObject(
  { target: tableName.optional(), match: match.optional(), cascade: z.boolean().optional() },
  {
    error: (issue) =>
      issue.code === 'invalid_type' ? 'write `delete: {}`, or `delete: { cascade: true }`' : undefined,
  },
);

type Delete = z.infer<typeof deleteSchema>;

declare module '../../domain/run/job.js' {
  interface ActionSpecs {
    delete: Delete;
  }
}

function rows({ target, match }: Delete): RowSpec {
  return { table: { name: target, place: 'delete.target' }, match, values: [] };
}

/** Deletes rows, and with `cascade` those that refer to them. */
export const deleteRows = rowAction<Delete>({
  name: 'delete',
  schema: deleteSchema,
  rows,

  async define(resources, selected, spec) {
    const target = { ...(await matchedTarget(resources, 'delete', rows(spec), selected)), change: 'delete' as const };
    const definition = { ...selected, target };
    await atAsync('delete', () => References.load(resources, definition));
    return { definition, set: {} };
  },

  checkSet(_, __, ___, place) {
    throw badInput(`${place}: this run deletes rows, so it has no values to set.`);
  },

  compile: (definition) => ({
    render: (frozen) =>
      frozen.current === null ? mismatch(definition, targetOf(definition), frozen) : { goal: noRow },
    watched: [],
    updated: [],
  }),
  preview: previewDeletes,
  previewChanges: previewDeleteChanges,
  fields: (definition) => targetOf(definition).table.columns.map(({ name }) => name),
});
