import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import { numberIfPath } from '../../domain/json-path/destination.js';
import { type KeyPath, type Origin, type Problem, pathText, refuse } from './problem.js';
import { noBreakSpaceHint, quoteTemplateHint } from './syntax.js';

const maxDepth = 64;
const maxAliasedNodes = 10_000;
/** Of all values together, each with the keys that lead to it. */
const maxCharacters = 16 * 1024 * 1024;

export interface ReadRules {
  /** True where a value is data: a number that would lose its spelling stays text. */
  keepsSpelling?(path: KeyPath): boolean;
  /**
   * True where such text would change the value's type, so that a plain number becomes a template of its digits.
   * `ifPath` where that is so only if the key turns out to be a path, and no column's name.
   */
  keepsNumber?(path: KeyPath): boolean | 'ifPath';
  /** True where a key without a value could mean null as well as empty text. */
  needsValue?(path: KeyPath): boolean;
}

const noAnchor = 'this alias has no anchor above it; text that starts with "*" needs quotes';

type Rules = ReadRules & { json: boolean };

/** A document as plain data, with whatever is ambiguous in it, and the line of each key. */
export function readTree(
  file: string,
  document: Document,
  lineOf: (node: Node) => number,
  rules: Rules,
): { input: unknown; problems: Problem[]; origin: Origin } {
  const problems: Problem[] = [];
  const lines = new Map<string, number>();
  const nearestLine = (path: KeyPath): number =>
    lines.get(pathText(path)) ?? (path.length > 0 ? nearestLine(path.slice(0, -1)) : 1);
  const origin: Origin = { file, lineOf: nearestLine };
  const paths = new Map<unknown, KeyPath>();
  let characters = 0;

  expandAliases(document, lineOf, origin);
  visit(document, (place, node, ancestors) => {
    if (place === 'key') return visit.SKIP;
    const above = paths.get(ancestors.at(-1)) ?? [];
    const isElement = typeof place === 'number' && isNode(node) && !isMerge(ancestors.at(-2));
    const key = isPair(node) && !isMerge(node) ? (node.key as Scalar) : null;
    // A key is text as it is spelled, also where it looks like a number.
    if (key) key.value = key.source;
    const path = key ? [...above, String(key.value)] : isElement ? [...above, place] : above;
    paths.set(node, path);
    if (key || isElement) lines.set(pathText(path), lineOf(key ?? (node as Node)));
    if (isPair(node)) return;
    characters += pathText(path).length + (isScalar(node) ? (node.source?.length ?? 0) : 0);
    if (characters > maxCharacters) {
      const cause = 'with its keys and aliases written out for each value, this is over the limit of 16 MB';
      throw refuse([{ path: [], cause }], origin);
    }
    const cause = problemOf(node, path, rules);
    if (cause) {
      problems.push({ path, cause });
      return Object.assign(new Scalar(null), { source: 'null', range: isNode(node) ? node.range : null });
    }
    if (isMap(node)) problems.push(...dropBadKeys(node, path, lineOf, rules));
    if (isScalar(node)) node.value = spelledValue(node, path, rules);
  });
  return { input: document.toJS(), problems, origin };
}

/** `toJS` would share one value among its aliases, but how a value is read depends on where it is used. */
function expandAliases(document: Document, lineOf: (node: Node) => number, origin: Origin): void {
  const anchored = new Map<string, Node>();
  let copied = 0;
  visit(document, {
    Node(place, node, ancestors) {
      const target = isAlias(node) && place !== 'key' ? anchored.get(node.source) : undefined;
      if (target) visit(target, { Node: (inner) => void (inner !== 'key' && copied++) });
      if (copied > maxAliasedNodes || ancestors.filter(isCollection).length > maxDepth) {
        const key = ancestors.find(isPair)?.key;
        const where = isScalar(key) ? { path: [String(key.source)], line: lineOf(key) } : { path: [] };
        throw refuse([{ ...where, cause: 'this is nested too deeply, or its aliases expand to too much' }], origin);
      }
      if (node.anchor) anchored.set(node.anchor, node);
      // So that its copies are no anchors.
      node.anchor = undefined;
      return target && Object.assign(target.clone() as Node, { range: node.range });
    },
  });
}

function isMerge(pair: unknown): boolean {
  return isPair(pair) && isScalar(pair.key) && pair.key.source === '<<' && pair.key.type === 'PLAIN';
}

/** Removes the pairs that cannot be used, and says why. */
function dropBadKeys(map: YAMLMap, path: KeyPath, lineOf: (node: Node) => number, { json }: Rules): Problem[] {
  const problems: Problem[] = [];
  const seen = new Map<string, number>();
  map.items = map.items.filter((pair) => {
    const { source: name = '', type } = pair.key as Scalar;
    const line = lineOf(pair.key as Scalar);
    const drop = (cause: string, at = path): false => {
      problems.push({ path: at, line, cause });
      return false;
    };
    if (isMerge(pair)) {
      const sources = isSeq(pair.value) ? pair.value.items : [pair.value];
      if (sources.some(isAlias)) return drop(noAnchor);
      return (
        sources.every((source) => isMap(source) && hasPlainKeys(source)) ||
        drop('"<<" takes the alias of a set of keys')
      );
    }
    if (json && type !== 'QUOTE_DOUBLE') return drop('JSON needs double quotes around a key, and has no comments');
    if (type === 'PLAIN' && /(^|:)\u00A0/.test(name)) return drop(noBreakSpaceHint);
    if (name === '__proto__') return drop('cannot be used as a key', [...path, name]);
    if (seen.has(name)) return drop(`is given twice, first on line ${seen.get(name)}`, [...path, name]);
    return seen.set(name, line);
  });
  return problems;
}

function hasPlainKeys({ items }: YAMLMap): boolean {
  return items.every(({ key }) => isScalar(key));
}

function problemOf(node: unknown, path: KeyPath, rules: Rules): string | null {
  if (isAlias(node)) return noAnchor;
  if (isMap(node) && !hasPlainKeys(node)) {
    return node.items.some(({ key }) => isMap(key)) ? quoteTemplateHint : 'a key must be plain text';
  }
  if (isCollection(node)) return null;
  if (!isScalar(node) || (node.value === null && !node.source)) {
    return rules.needsValue?.(path) ? 'has no value; write null, or "" for empty text' : null;
  }
  const { value, type, comment } = node;
  if (typeof value === 'string' && rules.json && type !== 'QUOTE_DOUBLE') return 'JSON needs double quotes around text';
  if (typeof value === 'string' && /\p{Surrogate}/u.test(value)) return 'holds half of a \\u escape pair';
  if (type === 'PLAIN' && /^\d/.test(comment ?? '') && rules.keepsSpelling?.(path)) {
    return 'YAML drops the rest from " #" as a comment; quote the text, or put a space after the #';
  }
  return null;
}

function spelledValue({ value, source }: Scalar, path: KeyPath, rules: Rules): unknown {
  if (typeof value !== 'number' || !rules.keepsSpelling?.(path)) return value;
  if (String(value) === source && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const keepsNumber = rules.keepsNumber?.(path);
  const number = keepsNumber && /^-?(?:0|[1-9]\d*)(?:\.\d+)?(e[+-]?\d+)?$/i.exec(source ?? '');
  if (!number) return source;
  if (keepsNumber === 'ifPath') return numberIfPath(number[0]);
  return number[1] ? value : `{{ ${source} }}`;
}
