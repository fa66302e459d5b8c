import { badInput } from '../../domain/errors.js';
import { meaningOf } from '../../domain/json-path/edit.js';
import { parsed } from '../json-operand.js';
import { describe } from '../operand.js';
import type { Filter, Filters } from './filter.js';
import { jsonOf } from './json.js';

const text = { name: 'the text', type: 'json' };

export const arrayFilters: Filters = {
  from_json: { arity: [0, 0], readsJson: true, apply: (input) => parsed(input, text) },
  array_add: editing((list, members) => {
    const held = new Set((list ?? []).map(identityOf));
    const added = new Map(members.map((member) => [identityOf(member), member]));
    return [...(list ?? []), ...[...added].flatMap(([identity, member]) => (held.has(identity) ? [] : [member]))];
  }),
  array_remove: editing((list, members) => {
    const removed = new Set(members.map(identityOf));
    return list?.filter((element) => !removed.has(identityOf(element))) ?? null;
  }),
};

/** A list as the argument stands for its elements. */
function editing(edit: (list: unknown[] | null, members: unknown[]) => unknown): Filter {
  return {
    arity: [1, 1],
    readsJson: true,
    apply(input, [member]): unknown {
      if (input !== null && !Array.isArray(input)) throw badInput(`needs a list, but got ${describe(input)}`);
      return edit(input, Array.isArray(member) ? member : [member]);
    },
  };
}

/** As in JSON, 5 is 5.0 and not "5". */
function identityOf(operand: unknown): string {
  return meaningOf(jsonOf(operand));
}
