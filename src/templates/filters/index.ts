import { arithmeticFilters } from './arithmetic.js';
import { arrayFilters } from './arrays.js';
import { dateFilter } from './date.js';
import type { Filter } from './filter.js';
import { jsonOf } from './json.js';
import { listFilters } from './lists.js';
import { textFilters } from './text.js';

const defaultFilter: Filter = {
  arity: [1, 2],
  apply(input, [fallback, option]): unknown {
    const allowFalse = Array.isArray(option) && option[1] === true;
    const isEmpty = input === null || input === '' || (Array.isArray(input) && input.length === 0);
    return isEmpty || (input === false && !allowFalse) ? fallback : input;
  },
};

/** Every filter there is. One that a new version of Liquid brings stays out until it is known to be exact. */
export const filters: ReadonlyMap<string, Filter> = new Map(
  Object.entries<Filter>({
    ...arithmeticFilters,
    ...arrayFilters,
    ...listFilters,
    ...textFilters,
    date: dateFilter,
    default: defaultFilter,
    json: { arity: [0, 0], apply: jsonOf },
    raw: { arity: [0, 0], apply: (input) => input },
  }),
);
