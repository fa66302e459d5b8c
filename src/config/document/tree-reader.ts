import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import { type KeyPath, type Problem, pathText } from './problem.js';
import { noBreakSpaceHint, quoteTemplateHint } from './syntax.js';

const maxDepth = 64;
const maxAliasedNodes = 10_000;
/** Of all values together, each with the keys that lead to it. */
const maxCharacters = 16 * 1024 * 1024;

export interface ReadRules {
  /** True where a value is data: a number that would lose its spelling stays text. */
  keepsSpelling?(path: KeyPath): boolean;
  /** True where such text would change the value's type, so that a plain number becomes a template of its digits. */
  keepsNumber?(path: KeyPath): boolean;
  /** True where a key without a value could mean null as well as empty text. */
  needsValue?(path: KeyPath): boolean;
}

/** Turns a YAML tree into plain data, and notes the line of each key and whatever is ambiguous. */
export class TreeReader {
  readonly problems: Problem[] = [];
  readonly lines = new Map<string, number>();
  private aliasDepth = 0;
  private aliasedNodes = 0;
  private characters = 0;
  private targets: Map<Alias, Node | undefined> | undefined;
  private gaveUp = false;

  constructor(
    private readonly document: Document,
    private readonly lineAt: (offset: number) => number,
    private readonly rules: ReadRules & { json: boolean },
  ) {}

  /** False if reading stopped half way, so that the data says nothing about the file. */
  get complete(): boolean {
    return !this.gaveUp;
  }

  read(node: unknown, path: KeyPath): unknown {
    if (this.gaveUp) return null;
    if (this.aliasDepth > 0) this.aliasedNodes += 1;
    if (path.length + this.aliasDepth > maxDepth || this.aliasedNodes > maxAliasedNodes) {
      this.gaveUp = true;
      return this.complain(path.slice(0, 1), 'this is nested too deeply, or its aliases expand to too much');
    }
    this.characters += pathText(path).length + (isScalar(node) ? (node.source?.length ?? 0) : 0);
    if (this.characters > maxCharacters) {
      this.gaveUp = true;
      return this.complain([], 'with its keys and aliases written out for each value, this is over the limit of 16 MB');
    }
    if (isAlias(node)) return this.readAlias(node, path);
    if (isMap(node)) return this.readMap(node, path);
    if (isSeq(node)) {
      return node.items.map((item, index) => {
        if (this.gaveUp) return null;
        this.lines.set(pathText([...path, index]), this.lineOf(item as Node));
        return this.read(item, [...path, index]);
      });
    }
    if (isScalar(node) && (node.value !== null || node.source)) return this.readScalar(node, path);
    return this.rules.needsValue?.(path) ? this.complain(path, 'has no value; write null, or "" for empty text') : null;
  }

  private readAlias(alias: Alias, path: KeyPath): unknown {
    this.targets ??= aliasTargets(this.document);
    const target = this.targets.get(alias);
    if (!target)
      return this.complain(path, 'this alias has no anchor above it; text that starts with "*" needs quotes');
    this.aliasDepth += 1;
    const value = this.read(target, path);
    this.aliasDepth -= 1;
    return value;
  }

  private readMap(map: YAMLMap, path: KeyPath): unknown {
    const own = new Map<string, unknown>();
    const merged: object[] = [];
    for (const { key, value } of map.items) {
      if (this.gaveUp) return null;
      if (!isScalar(key)) return this.complain(path, isMap(key) ? quoteTemplateHint : 'a key must be plain text');
      const name = key.source ?? String(key.value);
      const line = this.lineOf(key);
      if (name === '<<' && key.type === 'PLAIN') {
        merged.push(this.readMerge(value, path));
      } else if (this.rules.json && key.type !== 'QUOTE_DOUBLE') {
        this.problems.push({ path, line, cause: 'JSON needs double quotes around a key, and has no comments' });
      } else if (key.type === 'PLAIN' && /(^|:)\u00A0/.test(name)) {
        this.problems.push({ path, line, cause: noBreakSpaceHint });
      } else if (name === '__proto__' || own.has(name)) {
        const first = this.lines.get(pathText([...path, name]));
        const cause = own.has(name) ? `is given twice, first on line ${first}` : 'cannot be used as a key';
        this.problems.push({ path: [...path, name], line, cause });
      } else {
        this.lines.set(pathText([...path, name]), line);
        own.set(name, this.read(value, [...path, name]));
      }
    }
    return Object.fromEntries([...merged.reverse().flatMap(Object.entries), ...own]);
  }

  private readMerge(node: unknown, path: KeyPath): object {
    const parts = (isSeq(node) ? node.items : [node]).map((part) => this.read(part, path));
    if (parts.some((part) => part === null || typeof part !== 'object' || Array.isArray(part))) {
      this.complain(path, '"<<" takes the alias of a set of keys');
      return {};
    }
    return Object.fromEntries((parts as object[]).reverse().flatMap(Object.entries));
  }

  private readScalar({ value, source, type, comment }: Scalar, path: KeyPath): unknown {
    if (typeof value === 'string') {
      if (this.rules.json && type !== 'QUOTE_DOUBLE')
        return this.complain(path, 'JSON needs double quotes around text');
      if (/\p{Surrogate}/u.test(value)) return this.complain(path, 'holds half of a \\u escape pair');
    }
    if (type === 'PLAIN' && /^\d/.test(comment ?? '') && this.rules.keepsSpelling?.(path)) {
      return this.complain(
        path,
        'YAML drops the rest from " #" as a comment; quote the text, or put a space after the #',
      );
    }
    if (typeof value !== 'number' || !this.rules.keepsSpelling?.(path)) return value;
    if (String(value) === source && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    const number = this.rules.keepsNumber?.(path) && /^-?(?:0|[1-9]\d*)(?:\.\d+)?(e[+-]?\d+)?$/i.exec(source ?? '');
    if (!number) return source;
    return number[1] ? value : `{{ ${source} }}`;
  }

  private lineOf(node: Node): number {
    return this.lineAt(node.range?.[0] ?? 0);
  }

  private complain(path: KeyPath, cause: string): null {
    this.problems.push({ path, cause });
    return null;
  }
}

/** `Alias.resolve` would walk the whole document once for each alias. */
function aliasTargets(document: Document): Map<Alias, Node | undefined> {
  const anchored = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) targets.set(node, anchored.get(node.source));
      else if (node.anchor) anchored.set(node.anchor, node);
    },
  });
  return targets;
}
