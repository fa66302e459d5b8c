import type { Condition, Test } from '../../domain/condition/tree.js';
import { badInput } from '../../domain/errors.js';
import { postgresTest } from '../postgres/condition.js';
import { sqliteTest } from '../sqlite/condition.js';
import { joined, Parameters } from './condition-parts.js';

/** SQLite binds 32,766 at most, and the caller's query needs some too. */
const mostParameters = 32_000;

/**
 * SQL for a WHERE clause, true for exactly the rows that `matches` accepts.
 * For other rows it is false or null without distinction, so do not negate it.
 */
export function compileCondition(
  condition: Condition,
  dialect: 'sqlite' | 'postgres',
  firstParameter = 1,
): { sql: string; parameters: unknown[] } {
  const parameters = new Parameters(dialect === 'sqlite' ? () => '?' : (index) => `$${firstParameter + index}`);
  const compileTest: (test: Test, parameters: Parameters) => string = dialect === 'sqlite' ? sqliteTest : postgresTest;
  const compile = (part: Condition): string =>
    'parts' in part ? joined(part.op, part.parts.map(compile)) : compileTest(part, parameters);
  const sql = `(${compile(condition)})`;
  if (parameters.values.length > mostParameters) {
    throw badInput(`the condition needs more than ${mostParameters} separate values; gather them in \`in\` lists`);
  }
  return { sql, parameters: parameters.values };
}
