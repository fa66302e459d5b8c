import type { Column } from '../column.js';
import { badInput } from '../errors.js';
import { pathText } from '../json-path/path.js';
import { limits } from '../limits.js';
import type { Scalar } from '../value.js';
import { asPath, comparison, containsTest, type FieldOperand, likeTest, type Operand } from './comparison.js';
import { resolveField } from './field-names.js';
import type { Given } from './literal.js';
import { keywords } from './text.js';
import { complaint, excerpt, type Token, Tokens, unexpected } from './tokens.js';
import { allOf, anyOf, type Comparator, type Condition, negate } from './tree.js';

const comparators: Record<string, Comparator> = {
  '=': '=',
  '==': '=',
  '!=': '!=',
  '<>': '!=',
  '<': '<',
  '<=': '<=',
  '>': '>',
  '>=': '>=',
};

/** Throws `bad_input`, naming the cause and its position. */
export function parseCondition(
  text: string,
  columns: readonly Column[],
  params: Record<string, Scalar> = {},
): Condition {
  if (text.trim() === '') throw badInput("the condition is empty; write one such as status = 'open'");
  return new Parser(new Tokens(text), columns, params).whole();
}

function paramValue(token: Token, params: Record<string, Scalar>): Scalar {
  const value = Object.hasOwn(params, token.value) ? params[token.value] : undefined;
  if (value !== undefined) return value;
  const advice = 'write its value, or give it under `params` or as a parameter of the run';
  throw complaint(token, `unknown parameter ${excerpt(token.source)}; ${advice}`);
}

class Parser {
  constructor(
    private readonly tokens: Tokens,
    private readonly columns: readonly Column[],
    private readonly params: Record<string, Scalar>,
  ) {}

  whole(): Condition {
    const condition = this.or(0);
    if (this.tokens.peek().type !== 'end') throw unexpected(this.tokens.peek(), '`and`, `or` or the end');
    return condition;
  }

  private or(depth: number): Condition {
    const parts = [this.and(depth)];
    while (this.tokens.take('or')) parts.push(this.and(depth));
    return anyOf(parts);
  }

  private and(depth: number): Condition {
    const parts = [this.term(depth)];
    while (this.tokens.take('and')) parts.push(this.term(depth));
    return allOf(parts);
  }

  private term(depth: number): Condition {
    if (depth > limits.conditionDepth) {
      throw complaint(this.tokens.peek(), `the condition is nested more than ${limits.conditionDepth} deep`);
    }
    // `not (` is one level.
    if (this.tokens.take('not')) return negate(this.term(this.tokens.sees('(') ? depth : depth + 1));
    if (!this.tokens.take('(')) return this.test();
    const inner = this.or(depth + 1);
    this.tokens.expect(')');
    return inner;
  }

  private test(): Condition {
    const left = this.operand('left');
    const next = this.tokens.peek();
    const comparator = next.type === 'symbol' ? comparators[next.value] : undefined;
    if (comparator) {
      this.tokens.next();
      return comparison(left, comparator, this.operand('right'));
    }
    if (this.tokens.take('is')) return this.is(asField(left));
    const negated = this.tokens.take('not');
    const test = this.wordTest(left);
    if (test) return negated ? negate(test) : test;
    if (negated) throw unexpected(this.tokens.peek(), '`in`, `like`, `between` or `contains`');
    const { kind, path } = asField(left).field;
    if (kind === 'boolean' || path) return comparison(left, '=', truthValue(true, left.token));
    throw unexpected(next, `=, !=, <, <=, >, >=, in, like, between or is after ${excerpt(left.token.source)}`);
  }

  private is(left: FieldOperand): Condition {
    const negated = this.tokens.take('not');
    if (this.tokens.take('null')) return { op: 'null', field: left.field, negated };
    if (this.tokens.take('json')) return { op: 'json', field: asPath(left, 'is json'), negated };
    const truth = this.tokens.sees('true');
    if (!truth && !this.tokens.sees('false')) {
      throw unexpected(this.tokens.peek(), 'null, true or false after `is` (use = for other values)');
    }
    // The second part makes `is not true` hold for null.
    const test = allOf([
      comparison(left, '=', truthValue(truth, this.tokens.next())),
      { op: 'null', field: left.field, negated: true },
    ]);
    return negated ? negate(test) : test;
  }

  private wordTest(left: Operand): Condition | null {
    if (this.tokens.take('in')) {
      this.tokens.expect('(');
      const parts: Condition[] = [];
      do parts.push(comparison(left, '=', this.operand('right')));
      while (this.tokens.take(','));
      this.tokens.expect(')');
      return anyOf(parts);
    }
    if (this.tokens.take('between')) {
      const from = comparison(left, '>=', this.operand('right'));
      this.tokens.expect('and');
      return allOf([from, comparison(left, '<=', this.operand('right'))]);
    }
    if (this.tokens.take('contains')) return containsTest(asField(left), this.operand('right'));
    if (!this.tokens.take('like')) return null;
    const pattern = this.operand('right');
    return likeTest(asField(left), pattern, this.tokens.take('escape') ? this.operand('right') : null);
  }

  private operand(side: 'left' | 'right'): Operand {
    const token = this.tokens.next();
    if (token.type === 'text' || token.type === 'number') return { form: token.type, text: token.value, token };
    if (token.type === 'param') return givenScalar(paramValue(token, this.params), token);
    const word = token.type === 'word' ? token.value.toLowerCase() : null;
    if (word === 'null') return givenScalar(null, token);
    if (word === 'true' || word === 'false') return truthValue(word === 'true', token);
    if (token.type !== 'name' && (word === null || keywords.has(word))) {
      throw unexpected(token, side === 'left' ? 'a field' : 'a value');
    }
    if (word !== null && this.tokens.sees('(')) {
      throw complaint(token, `a condition has no functions, so ${excerpt(token.source)}(...) does not work`);
    }
    const { column, steps } = resolveField(token, this.columns, side === 'right');
    const { name, kind, type } = column;
    if (steps.length === 0) return { field: { name, kind, type }, token };
    const path = { column: { name, type }, steps };
    return { field: { name: pathText(path), kind: 'any', type: 'JSON', path }, token };
  }
}

function asField(operand: Operand): FieldOperand {
  if ('field' in operand) return operand;
  throw unexpected(operand.token, 'a field');
}

function truthValue(truth: boolean, token: Token): Given {
  return { form: 'boolean', text: String(truth), token };
}

function givenScalar(value: Scalar, token: Token): Given {
  if (value === null) {
    const subject = token.type === 'param' ? `${token.source} is null, and a` : 'a';
    throw complaint(token, `${subject} comparison with null is never true; use \`is null\` or \`is not null\``);
  }
  if (typeof value === 'boolean') return truthValue(value, token);
  return { form: typeof value === 'number' ? 'number' : 'text', text: String(value), token };
}
