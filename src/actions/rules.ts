import type { Column } from '../domain/column.js';
import { type Condition, parseCondition } from '../domain/condition/index.js';
import { isBadInput, messageOf, Unselectable } from '../domain/errors.js';
import { type Definition, itemColumns, itemShape } from '../domain/run/definition.js';
import type { Frozen } from '../domain/run/frozen.js';
import type { Rendering } from '../domain/run/item.js';
import { parameterValues } from '../domain/run/parameters.js';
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
    params: Object.keys(definition.params),
    steps: definition.plan !== undefined,
  };
}

export function conditionParser(definition: Definition): (text: string) => Condition {
  const columns = itemColumns(definition);
  return (text) => parseCondition(text, columns, definition.params);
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
