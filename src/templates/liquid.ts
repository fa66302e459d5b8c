import {
  Liquid,
  LiquidError,
  type Template as Node,
  type RangeToken,
  type Token,
  Tokenizer,
  toValue,
  toValueSync,
  type Value,
} from 'liquidjs';
import { at, badInput, type HoldpointError, messageOf } from '../domain/errors.js';
import { limits } from '../domain/limits.js';
import { spend, stepsPerElement } from './budget.js';
import { operators } from './compare.js';
import type { FilterCall } from './filters/filter.js';
import { filters } from './filters/index.js';
import { maxDepth, shorten, spendOn, unwrap } from './operand.js';

/** A filter that templates cannot name themselves. */
const rangeFilter = 'range';

export const liquid: Liquid = new Liquid({
  operators,
  templates: {},
  strictVariables: true,
  lenientIf: true,
  ownPropertyOnly: true,
  parseLimit: limits.itemBytes,
  locale: 'en-US',
});

for (const name of Object.keys(liquid.filters)) liquid.unregisterFilter(name);
for (const [name, filter] of filters) {
  liquid.registerFilter(name, function (input: unknown, ...args: unknown[]): unknown {
    spend(1);
    return at(name, () => spendOn(filter.apply(unwrap(input), args.map(unwrap), this as FilterCall)));
  });
}
liquid.registerFilter(rangeFilter, range);

/** Liquid's own range counts on for ever past 2^53. This turns `(a..b)` into `a | range: b`. */
export function patchRange(token: RangeToken): void {
  const { kind, initial, filters } = new Tokenizer(`0 | ${rangeFilter}: 0`).readFilteredValue();
  initial.postfix[0] = token.lhs;
  for (const filter of filters) filter.args = [token.rhs];
  Object.assign(token, { kind, initial, filters });
}

function range(from: unknown, to: unknown): number[] {
  const [first, last] = [Math.trunc(toValue(from)), Math.trunc(toValue(to))];
  if (!(first <= last)) return [];
  if (!Number.isSafeInteger(first) || !Number.isSafeInteger(last)) throw badInput('this range is too large');
  spend((last - first + 1) * stepsPerElement);
  return new Array<number>(last - first + 1).fill(first).map((start, index) => start + index);
}

export function childrenOf(node: Node): Node[] {
  return node.children ? toValueSync(node.children(false, true)) : [];
}

/** Liquid gives a flag such as `reversed` as an argument that is undefined. */
export function argumentsOf(node: Node): (Value | Token)[] {
  return [...(node.arguments?.() ?? [])].filter((argument) => argument !== undefined);
}

export function allNodes(nodes: Node[], depth = 0): Node[] {
  if (depth > maxDepth && nodes.length > 0) throw badInput(`tags may be nested ${maxDepth} deep at most`);
  return nodes.flatMap((node) => [node, ...allNodes(childrenOf(node), depth + 1)]);
}

/** Whatever Liquid throws, as an error that quotes the placeholder. */
export function explain(error: unknown, source: string): HoldpointError {
  if (!LiquidError.is(error)) return badInput(`${shorten(source)}: ${reword(messageOf(error))}`);
  const { token, originalError } = error;
  const cause = reword(originalError?.message ?? error.message.replace(/, line:\d+, col:\d+$/, ''));
  const line = source.trimEnd().includes('\n') ? `line ${token.getPosition()[0]}: ` : '';
  return badInput(`${line}${shorten(placeholderAt(source, token.begin))}: ${cause}`);
}

function placeholderAt(source: string, offset: number): string {
  const start = Math.max(source.lastIndexOf('{{', offset), source.lastIndexOf('{%', offset), 0);
  return /^.*?(\}\}|%\}|$)/s.exec(source.slice(start))?.[0] ?? source;
}

function reword(message: string): string {
  if (message.startsWith('expected "|"') || message.startsWith('unexpected character')) {
    return `${message}; compute with filters, as in \`price | times: 2\`, and compare with ==`;
  }
  if (message.startsWith('Maximum call stack')) return 'it is nested too deeply';
  if (message.startsWith('invalid range syntax'))
    return 'brackets hold only a range; write an odd name as item["Price (net)"]';
  return message.replace(/^undefined variable: (.*)$/s, '$1 does not exist for this item');
}
