import type { Column } from '../../domain/column.js';
import { type Condition, parseCondition } from '../../domain/condition/index.js';
import { actionOf } from '../../domain/effect/actions.js';
import { at, badInput, isBadInput, messageOf } from '../../domain/errors.js';
import { type Definition, itemColumns, itemShape, type Target, tableLabel } from '../../domain/run/definition.js';
import { rowLabel } from '../../domain/run/file-source.js';
import type { Frozen } from '../../domain/run/frozen.js';
import type { Rendering } from '../../domain/run/item.js';
import type { Revision } from '../../domain/run/revision.js';
import type { Run } from '../../domain/run/run.js';
import { type Row, toText } from '../../domain/value.js';
import { isOverBudget, withBudget } from '../../templates/budget.js';
import { type ContentTemplate, compileContent } from '../../templates/content.js';
import { compileTemplate, type TemplateShape } from '../../templates/index.js';
import type { Resources } from '../attempt.js';
import { columnNamed } from './field-names.js';
import { newValue } from './file/empty-cells.js';
import { compileTaskContent } from './task/content.js';
import { taskOf } from './task/declared.js';
import { runInput } from './template-input.js';
import { Unselectable } from './unselectable.js';

/** A revision made ready to run. */
export interface Rules {
  /** Works out these fields, or all, from an item's frozen values. */
  render(frozen: Frozen, fields?: readonly string[]): Rendering;
  /** The target's fields that the templates and lookups read. */
  watched: readonly string[];
}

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

export function targetOf(definition: Definition): Target {
  if (!definition.target) throw new Error('This run changes no table.');
  return definition.target;
}

/** For any job. A task's rules need its code. */
export async function loadRules(
  resources: Resources,
  definition: Definition,
  revision: Revision,
  run: Pick<Run, 'id' | 'title'>,
): Promise<Rules> {
  if (!definition.outlet?.task) return compileRules(definition, revision, run);
  const task = await taskOf(resources, definition.outlet);
  return contentRules(definition, compileTaskContent(task, definition, revision.set, templateShape(definition)), run);
}

export function compileRules(definition: Definition, revision: Revision, run: Pick<Run, 'id' | 'title'>): Rules {
  const action = actionOf(definition.job);
  if (action) return contentRules(definition, compileContent(action, templateShape(definition)), run);
  if (!definition.target) return { render: () => ({ goal: {} }), watched: [] };
  const target = targetOf(definition);
  const shape = templateShape(definition);
  const fields = Object.entries(revision.set).map(([name, source]) => ({
    column: columnNamed(name, target.table.columns, tableLabel(target.table)),
    template: compileTemplate(source, shape),
  }));
  const ofRun = runInput(definition, run);
  const readsOfRow = [
    ...fields.flatMap(({ template }) => template.reads.row),
    ...definition.lookups.flatMap((lookup) => lookup.from),
  ];
  const readsOfTarget = [
    ...fields.flatMap(({ template }) => template.reads.current),
    ...(target.isSource ? readsOfRow : []),
    // A REST record is fetched by its own key, so it must still be the one that matched.
    ...(target.table.rest ? target.key : []),
  ];

  return {
    render(frozen, only) {
      if (frozen.current === null) return mismatch(definition, target, frozen);
      const input = { frozen, ...ofRun };
      return rendering(() => {
        const values = fields
          .filter(({ column }) => only?.includes(column.name) ?? true)
          .map(({ column, template }) => [
            column.name,
            at(column.name, () =>
              newValue(definition, frozen, column, { render: () => template.render(input), reads: template.reads.row }),
            ),
          ]);
        return Object.fromEntries(values);
      });
    },
    watched: [...new Set(readsOfTarget)],
  };
}

function mismatch({ source }: Definition, { table }: Target, { matches, fileRow }: Frozen): Rendering {
  const place = source.file && fileRow ? ` ${rowLabel(source.file.layout.format, fileRow)} of ${source.file.name}` : '';
  if (matches) return { problem: `${matches} rows of ${tableLabel(table)} match${place}, so none is changed` };
  return { problem: `no row of ${tableLabel(table)} matches${place}`, noMatch: true };
}

/** The goal of an effect is its whole content, and its `once`. It is sent as approved, so it rests on nothing. */
function contentRules(definition: Definition, content: ContentTemplate, run: Pick<Run, 'id' | 'title'>): Rules {
  const ofRun = runInput(definition, run);
  const shape = templateShape(definition);
  const { once: source } = definition.job;
  const once = source === undefined ? null : at('once', () => compileTemplate(source, shape, { refuseEmpty: true }));
  return {
    render: (frozen) =>
      rendering(() => {
        const input = { frozen, ...ofRun };
        const goal = content.render(input);
        if (!once) return goal;
        const identity = at('once', () => toText(once.render(input)));
        if (identity.trim() === '') throw badInput('once: it is empty for this item');
        return { ...goal, once: identity };
      }),
    watched: [],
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

function rendering(goalOf: () => Row): Rendering {
  try {
    return { goal: withinBudget(goalOf) };
  } catch (error) {
    if (isBadInput(error) && !(error instanceof Unselectable)) return { problem: error.message };
    throw error;
  }
}
