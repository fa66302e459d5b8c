import { pathsOf } from '../../domain/condition/index.js';
import type { Condition, Field, Test } from '../../domain/condition/tree.js';
import { badInput } from '../../domain/errors.js';

/** SQLite binds 32,766 at most, and the caller's query needs some too. */
const mostParameters = 32_000;

/** How one database spells a condition. */
export interface Dialect {
  /** Stands for a statement's parameter, counted from 1. */
  placeholder(position: number): string;
  tests: { [Op in Test['op']]: (test: Test & { op: Op }, parameters: Parameters) => string };
}

/**
 * SQL for a WHERE clause, true for exactly the rows that `matches` accepts.
 * For other rows it is false or null without distinction, so do not negate it.
 */
export function compileCondition(
  condition: Condition,
  dialect: Dialect,
  firstParameter = 1,
): { sql: string; parameters: unknown[] } {
  const parameters = new Parameters((index) => dialect.placeholder(firstParameter + index));
  const compileTest = <Op extends Test['op']>(test: Test & { op: Op }): string =>
    dialect.tests[test.op as Op](test, parameters);
  const compile = (part: Condition): string => {
    if ('parts' in part) return joined(part.op, part.parts.map(compile));
    if (part.op !== 'contains' && part.op !== 'json' && pathsOf(part).length === 0) return compileTest(part);
    throw new Error('A test inside JSON has no SQL.');
  };
  const sql = `(${compile(condition)})`;
  if (parameters.values.length > mostParameters) {
    throw badInput(`the condition needs more than ${mostParameters} separate values; gather them in \`in\` lists`);
  }
  return { sql, parameters: parameters.values };
}

/** Collects bound values. Bind them in the order in which they stand in the SQL. */
export class Parameters {
  readonly values: unknown[] = [];

  constructor(private readonly placeholder: (index: number) => string) {}

  bind(value: unknown): string {
    return this.placeholder(this.values.push(value) - 1);
  }

  /** Whether there is room to bind values a second time, for a looser test that an index can answer. */
  get plentiful(): boolean {
    return this.values.length < 1000;
  }
}

export function columnSql(field: Field): string {
  return `"${field.name.replaceAll('"', '""')}"`;
}

/** Halves a long chain, because SQLite counts each link as a level and stops at 1,000. */
export function joined(op: 'and' | 'or', parts: string[]): string {
  if (parts.length <= 1) return parts[0] ?? (op === 'and' ? '1 = 1' : '1 = 0');
  const half = parts.length >> 1;
  const links = parts.length <= 4 ? parts : [joined(op, parts.slice(0, half)), joined(op, parts.slice(half))];
  return `(${links.join(` ${op} `)})`;
}

/** The 64-bit integer that a literal's digits spell, or null. */
export function int64(digits: string): bigint | null {
  if (!/^-?\d{1,19}$/.test(digits)) return null;
  const integer = BigInt(digits);
  return BigInt.asIntN(64, integer) === integer ? integer : null;
}
