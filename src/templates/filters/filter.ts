import { filters as builtInFilters, type FilterImplOptions } from 'liquidjs';
import type { ItemContext } from '../context.js';

type Handler = Extract<FilterImplOptions, (...args: never[]) => unknown>;

export type FilterCall = ThisParameterType<Handler> & { context: ItemContext };

export interface Filter {
  /** The least and the most arguments. Liquid ignores extra ones, and so reads `times: 1,5` as `times: 1`. */
  arity: readonly [number, number];
  apply(input: unknown, args: unknown[], call: FilterCall): unknown;
  /** The first argument names a field of the list's elements. */
  takesField?: boolean;
  /** For a list: the result is some of its elements, one of them, or the named field of each. */
  gives?: 'elements' | 'element' | 'fields';
  /** A column that it is applied to is read as JSON, or as an array. */
  readsJson?: true;
}

export type Filters = Record<string, Filter>;

export function callBuiltIn(name: string, input: unknown, args: unknown[], call: FilterCall): unknown {
  return (builtInFilters[name] as Handler).call(call, input, ...args);
}
