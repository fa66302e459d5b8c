import { columnNamed, columnsLike } from '../../domain/column.js';
import { at, badInput } from '../../domain/errors.js';
import { type Definition, type Target, tableLabel, targetOf } from '../../domain/run/definition.js';
import type { Frozen } from '../../domain/run/frozen.js';
import type { Rendering } from '../../domain/run/item.js';
import type { Revision } from '../../domain/run/revision.js';
import { absent, fieldOf, keyText, pick, type Row, sameValue, storedIn } from '../../domain/value.js';
import { compileTemplate } from '../../templates/index.js';
import type { FoundTarget } from '../action.js';
import type { Resources } from '../attempt.js';
import { followAll } from '../links.js';
import type { RowRules } from '../rows/index.js';
import { columnsSetBy, compileValues } from '../rows/values.js';
import { type RunName, templateShape } from '../rules.js';

type Values = Revision['set'];

export function checkValues(definition: Definition, values: Values): Values {
  const { table } = targetOf(definition);
  for (const [name, source] of Object.entries(values)) {
    at(`insert.values.${name}`, () => {
      const { name: field, generated } = columnNamed(name, table.columns, tableLabel(table));
      if (generated) throw badInput(`The database computes ${field}, so leave it out.`);
      compileTemplate(source, templateShape(definition));
    });
  }
  return spelled(definition, values);
}

function spelled(definition: Definition, values: Values = {}): Values {
  const { columns } = targetOf(definition).table;
  return Object.fromEntries(
    Object.entries(values).map(([name, source]) => [columnsLike(name, columns)[0]?.name ?? name, source]),
  );
}

/** What a row that exists is to get, given the values for a new one. A correction of those applies to both. */
export function updatesOf(definition: Definition, values: Values): Values {
  const { key, rowKey, onConflict } = targetOf(definition);
  if (onConflict !== 'update') return {};
  const { set, values: written } = definition.job.insert ?? {};
  const uncorrected = set ? spelled(definition, written) : {};
  const own = Object.entries(values).filter(
    ([field, source]) => uncorrected[field] !== source && !key.includes(field) && !rowKey.includes(field),
  );
  return { ...spelled(definition, set), ...Object.fromEntries(own) };
}

export function compileInsert(definition: Definition, revision: Revision, run: RunName): RowRules {
  const target = targetOf(definition);
  const { table, onConflict } = target;
  const updates = updatesOf(definition, revision.set);
  const fields = Object.keys(revision.set);
  const forNew = compileValues(definition, revision, run);
  const forExisting = compileValues(definition, { ...revision, set: updates }, run);
  return {
    render(frozen, only) {
      const { current, newKey = {} } = frozen;
      if (!current) {
        // The key was worked out for the look at the table, and no correction can set it.
        const isKnown = (field: string): boolean => target.key.includes(field) && Object.hasOwn(newKey, field);
        const rest = forNew.render(
          frozen,
          (only ?? fields).filter((field) => !isKnown(field)),
        );
        return 'goal' in rest
          ? withoutDefaults({ goal: { ...pick(newKey, fields.filter(isKnown)), ...rest.goal } }, target)
          : rest;
      }
      if (onConflict !== 'fail') return forExisting.render(frozen, only);
      const key = Object.keys(newKey);
      const taken = `${tableLabel(table)} has a row with ${key.join(', ')} = ${keyText(current, key)} already`;
      return { problem: `${taken}; set insert.onConflict to skip or update` };
    },
    watched: forExisting.watched,
    updated: columnsSetBy(definition, Object.keys(updates)),
  };
}

/** Leaves to the database an empty cell, a key that is null, and the 0 that asks MySQL for a number. */
function withoutDefaults(rendering: Rendering, { rowKey, table }: Target): Rendering {
  if (!('goal' in rendering)) return rendering;
  const { goal } = rendering;
  const isGiven = (field: string): boolean =>
    !sameValue(storedIn(goal, field), absent) &&
    !(rowKey.includes(field) && storedIn(goal, field) === null) &&
    !(storedIn(goal, field) === 0 && table.columns.some(({ name, zeroIsDefault }) => zeroIsDefault && name === field));
  return { goal: pick(goal, Object.keys(goal).filter(isGiven)) };
}

/** The row that each item would collide with. Only an update must know under which key, so it looks under one. */
export async function findExisting(
  { connections }: Resources,
  definition: Definition,
  items: Frozen[],
  run: RunName = { id: '', title: '' },
): Promise<FoundTarget[]> {
  const target = targetOf(definition);
  const table = await connections.table(target.table);
  const set = spelled(definition, definition.job.insert?.values);
  const isOne = target.onConflict === 'update' || definition.job.insert?.key !== undefined;
  const keys = (isOne ? [target.key] : (table.wholeRows?.uniqueKeys ?? [])).filter((key) =>
    key.every((field) => Object.hasOwn(set, field)),
  );
  const rules = compileValues(definition, { filter: [], set }, run);
  const found: FoundTarget[] = items.map(() => ({ current: null }));
  for (const key of keys) {
    const wanted = items.map((item): Row => {
      const rendering = withoutDefaults(rules.render({ ...item, current: null }, key), target);
      return 'goal' in rendering ? rendering.goal : {};
    });
    const rows = await followAll({ table: target.table, key, from: key }, table, wanted);
    for (const [index, newKey] of wanted.entries()) {
      const [earlier, current = null] = [found[index], rows[index]?.[0]];
      if (earlier?.current || key.some((field) => fieldOf(newKey, field) === null)) continue;
      if (current || !earlier?.newKey) found[index] = { current, newKey };
    }
  }
  return found;
}
