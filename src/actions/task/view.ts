import { shownFields, taskCallOf } from '../../domain/effect/task-content.js';
import { isRecord } from '../../domain/json.js';
import { type ItemView, viewOfEffect } from '../../domain/report/item-view.js';
import type { TaskTarget } from '../../domain/run/definition.js';
import type { Change } from '../../domain/run/impact.js';
import type { Item } from '../../domain/run/item.js';
import { pick, type Row, type Scalar, toScalars } from '../../domain/value.js';

const inputPrefix = 'input.';

/** The fields that a task's item shows, in order. */
export function taskFields({ item, input }: TaskTarget): string[] {
  return [...item.map(({ name }) => name), ...input.map(({ name }) => inputPrefix + name)];
}

/** An item that is not wanted has no content, and shows those of `fields` that it was frozen with. */
export function viewOfTask(item: Item, fields: readonly string[]): ItemView {
  const output = item.applied || item.state === 'done' ? item.effect?.receipt?.output?.value : undefined;
  const content = item.goal ?? item.applied ?? item.effect?.call?.content;
  return {
    ...viewOfEffect(item, []),
    after: content
      ? shown(content)
      : toScalars(
          pick(
            item.frozen.row,
            fields.filter((field) => Object.hasOwn(item.frozen.row, field)),
          ),
        ),
    ...(output !== undefined && { result: shownFields(isRecord(output) ? output : { value: output }), output }),
  };
}

export function viewOfTaskChange(item: Item, { kind, rendering }: Change, fields: readonly string[]): ItemView {
  const view = { ...viewOfTask(item, fields), change: kind };
  if (!rendering) return view;
  if ('problem' in rendering) return { ...view, reason: rendering.problem };
  const inputOf = (content: Row): Record<string, Scalar> => shownFields(taskCallOf(content).input, inputPrefix);
  const before = item.applied ?? item.goal;
  return before
    ? { ...view, before: inputOf(before), after: inputOf(rendering.goal) }
    : { ...view, after: shown(rendering.goal) };
}

function shown(content: Row): Record<string, Scalar> {
  const { item, input } = taskCallOf(content);
  const once = content.once === undefined ? {} : toScalars(pick(content, ['once']));
  return { ...shownFields(item), ...shownFields(input, inputPrefix), ...once };
}
