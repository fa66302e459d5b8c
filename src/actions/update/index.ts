import { z } from 'zod';
import { badInput } from '../../domain/errors.js';
import { tableLabel } from '../../domain/run/definition.js';
import { match, newValues, tableName } from '../../domain/run/job.js';
import type { RowSpec } from '../action.js';
import { rowAction } from '../rows/index.js';
import { matchedTarget } from '../rows/target.js';
import { checkSet, columnsSetBy, compileValues } from '../rows/values.js';

const updateSchema = z.strictObject({ target: tableName.optional(), match: match.optional(), set: newValues });

type Update = z.infer<typeof updateSchema>;

declare module '../../domain/run/job.js' {
  interface ActionSpecs {
    update: Update;
  }
}

function rows({ target, match, set }: Update): RowSpec {
  return { table: { name: target, place: 'update.target' }, match, values: Object.entries(set) };
}

/** Sets fields of rows that exist. */
export const update = rowAction<Update>({
  name: 'update',
  schema: updateSchema,
  rows,

  async define(resources, selected, spec) {
    const target = await matchedTarget(resources, 'update', rows(spec), selected);
    if (target.table.rest && selected.job.pace?.batch !== undefined) {
      throw badInput(
        `pace.batch: ${tableLabel(target.table)} is a REST resource, which has no transactions for a batch to share. Remove it.`,
      );
    }
    const definition = { ...selected, target };
    const set = checkSet(resources, definition, spec.set, 'update.set');
    const pathFields = columnsSetBy(definition, Object.keys(set)).filter((field) => !Object.hasOwn(set, field));
    return { definition: pathFields.length > 0 ? { ...selected, target: { ...target, pathFields } } : definition, set };
  },

  checkSet,
  compile: (definition, revision, run) => ({
    ...compileValues(definition, revision, run),
    updated: columnsSetBy(definition, Object.keys(revision.set)),
  }),
  fields: (definition, { set }) => columnsSetBy(definition, Object.keys(set)),
});
