import type { Column } from '../domain/column.js';
import { type Condition, doubtAbout, parseCondition, pathsOf } from '../domain/condition/index.js';
import { isBadInput, messageOf, Unselectable } from '../domain/errors.js';
import { mayHoldJson } from '../domain/json-path/path.js';
import { type Definition, itemColumns, itemShape } from '../domain/run/definition.js';
import { type Frozen, flatten } from '../domain/run/frozen.js';
import type { Rendering } from '../domain/run/item.js';
import { parameterValues } from '../domain/run/parameters.js';
import { type Revision, verdictOf } from '../domain/run/revision.js';
import type { Run } from '../domain/run/run.js';
import type { Row } from '../domain/value.js';
import { isOverBudget, withBudget } from '../templates/budget.js';
import type { TemplateInput, TemplateShape } from '../templates/index.js';

/** A revision made ready to run. */
export interface Rules {
  /** Works out these fields, or all, from an item's frozen values. */
  render(frozen: Frozen, fields?: readonly string[]): Rendering;
}

export type RunName = Pick<Run, 'id' | 'title'>;

const namesOf = (columns: readonly Column[]): string[] => columns.map((column) => column.name);

export function templateShape(definition: Definition): TemplateShape {
  const { columns } = itemShape(definition);
  return {
    columns: namesOf(columns),
    lookups: Object.fromEntries(definition.lookups.map(({ name, table }) => [name, namesOf(table.columns)])),
    current: definition.target ? namesOf(definition.target.table.columns) : null,
    memberColumns: definition.groupBy ? namesOf(definition.source.columns) : null,
    jsonTypes: jsonTypesOf(definition),
    params: Object.keys(definition.params),
    steps: definition.plan !== undefined,
    computed: definition.job.statement !== undefined,
  };
}

function jsonTypesOf({ source, lookups, target }: Definition): Map<string, string> {
  const typesOf = (owner: string, columns: readonly Column[]): [string, string][] =>
    columns.filter(mayHoldJson).map(({ name, type }) => [`${owner}.${name}`, type]);
  return new Map([
    ...typesOf('item', source.columns),
    ...typesOf('current', target?.table.columns ?? []),
    ...lookups.flatMap(({ name, table }) => typesOf(name, table.columns)),
  ]);
}

export function conditionParser(definition: Definition): (text: string) => Condition {
  const columns = itemColumns(definition);
  return (text) => parseCondition(text, columns, definition.params);
}

/** An item that the filter could not tell about, as its JSON is unreadable, fails until a correction names it. */
export function failingDoubtful(rules: Rules, definition: Definition, { filter }: Revision): Rules {
  const parse = conditionParser(definition);
  const where = filter[0]?.where;
  const condition = where === undefined ? null : parse(where);
  if (!condition || pathsOf(condition).length === 0) return rules;
  const verdict = verdictOf(filter, parse);
  return {
    ...rules,
    render(frozen, fields) {
      const row = flatten(frozen);
      const doubt = verdict(row) ? null : doubtAbout(condition, row);
      return doubt === null ? rules.render(frozen, fields) : { problem: `the filter cannot tell, as ${doubt}` };
    },
  };
}

/** An item whose templates take too many steps rules out the selection: every other could take as long to fail. */
export function withinBudget<T>(renderItem: () => T): T {
  return withBudget(() => {
    try {
      return renderItem();
    } catch (error) {
      throw isOverBudget() ? new Unselectable(messageOf(error)) : error;
    }
  });
}

export function rendering(goalOf: () => Row): Rendering {
  try {
    return { goal: withinBudget(goalOf) };
  } catch (error) {
    if (isBadInput(error) && !(error instanceof Unselectable)) return { problem: error.message };
    throw error;
  }
}

/** What a run's templates read besides the item. A check before the run exists has no id or title. */
export function runInput(
  { job, params, plan, startedAt }: Definition,
  { id, title }: RunName = { id: '', title: '' },
): Omit<TemplateInput, 'frozen'> {
  return { params: parameterValues(job, params), run: { id, title, startedAt }, steps: plan?.outputs };
}
