import { badInput } from '../../domain/errors.js';
import { spend, stepsPerElement } from '../budget.js';
import { equal, order } from '../compare.js';
import { parseDecimal } from '../decimal.js';
import { Exact, Fields, isNumber, propertyOf, sizeOf, spendOn, textOf } from '../operand.js';
import { callBuiltIn, type Filter, type Filters } from './filter.js';
import { jsonOf } from './json.js';

const groupFields = new Set(['name', 'items']);

export const listFilters: Filters = {
  size: { arity: [0, 0], apply: sizeOf },
  first: end(0),
  last: end(-1),
  join: {
    arity: [0, 1],
    apply(input, [separator = ' '], call): unknown {
      return input === null ? null : callBuiltIn('join', listOf(input).map(textOf), [textOf(separator)], call);
    },
  },
  array_to_sentence_string: {
    arity: [0, 1],
    apply: (input, args, call) => callBuiltIn('array_to_sentence_string', listOf(input).map(textOf), args, call),
  },
  map: {
    arity: [1, 1],
    takesField: true,
    gives: 'fields',
    apply: (input, [field]) => fieldsOf(input, field),
  },
  sort: sorting((key) => key),
  sort_natural: sorting((key) => (typeof key === 'string' ? key.toLowerCase() : key)),
  where: matching((list, hits) => list.filter((_, index) => hits[index]), 'elements'),
  reject: matching((list, hits) => list.filter((_, index) => !hits[index]), 'elements'),
  find: matching((list, hits) => list[hits.indexOf(true)] ?? null, 'element'),
  find_index: matching((_, hits) => (hits.includes(true) ? hits.indexOf(true) : null)),
  has: matching((_, hits) => hits.includes(true)),
  uniq: {
    arity: [0, 1],
    takesField: true,
    gives: 'elements',
    apply: (input, [field]) => groupsOf(input, field).map(({ items }) => items[0]),
  },
  group_by: {
    arity: [1, 1],
    takesField: true,
    apply: (input, [field]) =>
      groupsOf(input, field).map(
        (group) => new Fields(groupFields, (name) => (name === 'name' ? group.name : group.items)),
      ),
  },
  reverse: { ...builtIn('reverse', 0), gives: 'elements' },
  compact: { ...builtIn('compact', 0), gives: 'elements' },
  pop: { ...builtIn('pop', 0), gives: 'elements' },
  shift: { ...builtIn('shift', 0), gives: 'elements' },
  concat: builtIn('concat', 1),
  push: builtIn('push', 1),
  unshift: builtIn('unshift', 1),
};

/** The steps to a field such as `buyer.email`. A column may have a dot in its own name. */
export function fieldPath(field: string, names: { has(name: string): boolean }): string[] {
  return names.has(field) ? [field] : field.split('.');
}

/** The named field of each element, or the elements themselves if none is named. */
export function fieldsOf(input: unknown, field: unknown): unknown[] {
  const list = listOf(input);
  if (field === undefined) return list;
  const name = textOf(field);
  return list.map((element) => {
    spend((1 + name.length / 4) * stepsPerElement);
    const path = element instanceof Fields ? fieldPath(name, element.names) : [name];
    const value = path.reduce(propertyOf, element);
    if (value === undefined) throw badInput(`the list has no field "${name}"`);
    return typeof value === 'string' ? spendOn(value) : value;
  });
}

function listOf(input: unknown): unknown[] {
  return Array.isArray(input) ? input : input === null ? [] : [input];
}

function builtIn(name: string, arity: number): Filter {
  return { arity: [arity, arity], apply: (input, args, call) => callBuiltIn(name, input, args, call) };
}

function end(index: number): Filter {
  return {
    arity: [0, 0],
    gives: 'element',
    apply(input): unknown {
      if (input === null) return null;
      if (Array.isArray(input)) return input.at(index) ?? null;
      const text = textOf(input);
      return [...(index === 0 ? text.slice(0, 2) : text.slice(-2))].at(index) ?? '';
    },
  };
}

function sorting(sortKey: (value: unknown) => unknown): Filter {
  return {
    arity: [0, 1],
    takesField: true,
    gives: 'elements',
    apply(input, [field]): unknown[] {
      const keys = fieldsOf(input, field).map(sortKey);
      return listOf(input)
        .map((element, index) => ({ element, key: keys[index] }))
        .sort((a, b) =>
          a.key === null || b.key === null ? Number(a.key === null) - Number(b.key === null) : order(a.key, b.key),
        )
        .map(({ element }) => element);
    },
  };
}

function matching(pick: (list: unknown[], hits: boolean[]) => unknown, gives?: Filter['gives']): Filter {
  return {
    arity: [1, 2],
    takesField: true,
    gives,
    apply(input, [field, wanted]): unknown {
      const matches = (value: unknown): boolean =>
        wanted === undefined ? value !== null && value !== false : equal(value, wanted);
      return pick(listOf(input), fieldsOf(input, field).map(matches));
    },
  };
}

function groupsOf(input: unknown, field: unknown): { name: unknown; items: unknown[] }[] {
  const list = listOf(input);
  const groups = new Map<string, { name: unknown; items: unknown[] }>();
  fieldsOf(input, field).forEach((name, index) => {
    // 1.5 and 1.50 are one number.
    const number = isNumber(name) ? parseDecimal(name)?.toFixed() : undefined;
    const key = number ?? (name instanceof Exact ? spendOn(JSON.stringify(name.value)) : jsonOf(name));
    const group = groups.get(key) ?? { name, items: [] };
    group.items.push(list[index]);
    groups.set(key, group);
  });
  return [...groups.values()];
}
