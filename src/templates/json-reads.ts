// A column is text in a template. Where a path or a filter wants the JSON in it, a step that parses it is put in.
import { type PropertyAccessToken, type Token, TypeGuards } from 'liquidjs';
import { isArrayColumn, type Path, type Step } from '../domain/json-path/path.js';
import { absent } from '../domain/value.js';
import { filters } from './filters/index.js';
import { parsed, stepInto } from './json-operand.js';
import { Conversion, toOperand } from './operand.js';
import { type Kind, oneValue, type Root } from './scope.js';
import type { FilterText } from './syntax-checks.js';

type Document = Kind & { is: 'document' };

export const absentRoot: Root = { kind: oneValue, read: () => toOperand(absent) };

/** These always give a list. On text they would make a list of that one text, which is no value. */
const listMakers = new Set(
  'push unshift concat pop shift compact uniq reverse sort sort_natural where reject map'.split(' '),
);

export class JsonReads {
  readonly paths: Path[] = [];
  /** Whether the template reads any JSON, so that a list or an object may be its value. */
  isUsed = false;

  /** `keys` are the last ones of the token, which lead into the column. One that is computed is undefined. */
  follow(token: PropertyAccessToken, { column, isOwn }: Document, keys: (Step | undefined)[]): void {
    const steps = keys.flatMap((key) => key ?? []);
    const end = steps.findIndex((step) => step === 'size' || step === 'first' || step === 'last');
    if (isOwn && steps.length === keys.length)
      this.paths.push({ column, steps: end < 0 ? steps : steps.slice(0, end) });
    for (const [index, key] of keys.entries()) {
      if (key !== undefined) splice(token, index - keys.length, 1, (operand) => stepInto(operand, key));
    }
    this.parseAt(token, -keys.length, column);
  }

  /** `input` is set if the filters are applied to a whole column. */
  noteFilters(uses: FilterText[], isLone: boolean, input: { subject?: Token; kind: Document } | null): void {
    const readsJson = (name = ''): boolean => filters.get(name)?.readsJson === true;
    const names = uses.map(({ name }) => name).filter((name) => name !== 'default');
    if (names.some(readsJson)) this.isUsed = true;
    if (!input || !TypeGuards.isPropertyAccessToken(input.subject)) return;
    // This filter parses JSON text by itself.
    if (names[0] === 'from_json' && !isArrayColumn(input.kind.column)) return;
    const editsList = isLone && [names[0], names.at(-1)].every((name = '') => listMakers.has(name) || readsJson(name));
    if (readsJson(names[0]) || editsList) this.parseAt(input.subject, Number.POSITIVE_INFINITY, input.kind.column);
  }

  private parseAt(token: PropertyAccessToken, place: number, column: Path['column']): void {
    this.isUsed = true;
    splice(token, place, 0, (operand) => parsed(operand, column));
  }
}

/** Liquid takes whatever a token has as its `content` for the key. */
function splice(token: PropertyAccessToken, place: number, replaced: number, convert: Conversion['convert']): void {
  const content = new Conversion(convert);
  (token.props as unknown[]).splice(place, replaced, { content });
  (token.literalPath as unknown[] | undefined)?.splice(place, replaced, content);
}
