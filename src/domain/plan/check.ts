import type { Json } from '../json.js';
import { shorten } from '../words.js';
import { stepsNamedIn } from './spec.js';

/** One of a check's templates, and what it came to. */
interface Side {
  template: string;
  value: Json;
}

/** Such as "the count of step find is 41, but the count of step move is 35". Null if all sides are equal. */
export function disagreementAmong(sides: readonly Side[]): string | null {
  const groups = [...new Set(sides.map(textOf))].map((text) => sides.filter((side) => textOf(side) === text));
  if (groups.length === 1) return null;
  const [first, ...others] = groups.map((group) => group.map(clauseOf).join(' and '));
  return `${first}, but ${others.join(', and ')}`;
}

function textOf({ value }: Side): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function clauseOf(side: Side): string {
  const text = shorten(textOf(side), 100);
  const needsQuotes = typeof side.value === 'string' && !/^-?\d+(\.\d+)?$/.test(text);
  return `${subjectOf(side.template)} is ${needsQuotes ? `"${text}"` : text}`;
}

function subjectOf(template: string): string {
  const [, step, field] = /^\{\{\s*steps\.([\w-]+)\.([\w.[\]-]+)\s*\}\}$/.exec(template) ?? [];
  if (field) return `the ${field} of step ${step}`;
  const steps = stepsNamedIn(template);
  if (steps.length === 0) return 'the expected value';
  return `the value worked out from ${steps.length === 1 ? 'step' : 'steps'} ${steps.join(' and ')}`;
}
