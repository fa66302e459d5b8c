import type { Declared } from '../../connectors/tasks/declared.js';
import type { Column } from '../../domain/column.js';
import { taskContent } from '../../domain/effect/task-content.js';
import { at, badInput } from '../../domain/errors.js';
import type { Json } from '../../domain/json.js';
import { limits } from '../../domain/limits.js';
import type { Definition } from '../../domain/run/definition.js';
import type { Job } from '../../domain/run/job.js';
import type { Revision } from '../../domain/run/revision.js';
import { keyText, toScalar } from '../../domain/value.js';
import { compileTemplate, type TemplateInput, type TemplateShape } from '../../templates/index.js';
import type { ContentTemplate } from '../effect/content.js';
import { fitted, readerOf } from './fields.js';

type Render<T> = (scope: TemplateInput) => T;

/** All that a task is given for an item. It is checked here, so that an item which does not fit fails in the preview. */
export function compileTaskContent(
  task: Declared,
  definition: Definition,
  set: Revision['set'],
  shape: TemplateShape,
): ContentTemplate {
  const renderInput = compileInput(task, definition.job, set, shape);
  const readers = task.item.columns.map((field) => [field.name, readerOf(definition, field)] as const);
  const missing = readers.find(([name, read]) => !read && task.item.required.includes(name));
  if (missing) {
    const known = shape.columns.join(', ');
    throw badInput(`task: ${task.name} needs the field ${missing[0]}, and the selection has only: ${known}.`);
  }
  return {
    render(scope) {
      const fields = readers.map(([name, read]) => [name, read?.(scope.frozen)] as const);
      const item = Object.fromEntries(fields.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])));
      at('item', () => task.item.parse(item));
      const key = keyText(scope.frozen.row, definition.groupBy ?? definition.source.key);
      return taskContent(task.name, key, { item, input: renderInput(scope) });
    },
  };
}

/** The job's input with the corrected fields over it, once the task's schema has passed it. */
export function compileInput(
  task: Declared,
  job: Job,
  set: Revision['set'],
  shape: TemplateShape,
): Render<Record<string, Json>> {
  const { input: written = {}, verbatim } = job.task ?? {};
  const sources = Object.entries({ ...written, ...set });
  at('task.input', () => task.input.checkNames(sources.map(([name]) => name)));
  const fields = sources.map(([name, source]): [string, Render<Json>] => {
    if (verbatim && !Object.hasOwn(set, name)) return [name, () => source];
    const column = task.input.columns.find((field) => field.name === name);
    return [name, compileJson(`task.input.${name}`, source, shape, column)];
  });
  return (scope) => {
    const input = Object.fromEntries(fields.map(([name, render]) => [name, render(scope)]));
    if (JSON.stringify(input).length > limits.itemBytes) throw badInput('task.input: it is larger than 1 MB');
    at('task.input', () => task.input.parse(input));
    return input;
  };
}

function compileJson(place: string, source: Json, shape: TemplateShape, column?: Column): Render<Json> {
  if (source === null || typeof source !== 'object') {
    const template = at(place, () => compileTemplate(source, shape, { refuseEmpty: 'inText' }));
    return (scope) => {
      const value = at(place, () => template.render(scope));
      return column ? fitted(value, column) : toScalar(value);
    };
  }
  const members = Object.entries(source).map(
    ([key, part]) => [key, compileJson(`${place}.${key}`, part, shape)] as const,
  );
  if (Array.isArray(source)) return (scope) => members.map(([, render]) => render(scope));
  return (scope) => Object.fromEntries(members.map(([key, render]) => [key, render(scope)]));
}
