import { mayHoldJson, type Path } from '../json-path/path.js';
import { readPattern } from './like.js';
import { checkStorable, type Given, literalFor } from './literal.js';
import { nameText } from './text.js';
import { complaint, type Token } from './tokens.js';
import { type Comparator, type Condition, type Field, isTemporal } from './tree.js';

export type FieldOperand = { field: Field; token: Token };
export type Operand = FieldOperand | Given;

const mirrored = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '=': '=', '!=': '!=' } as const;

/** Checks that the two sides can be compared, and gives the test with a field on its left. */
export function comparison(left: Operand, comparator: Comparator, right: Operand): Condition {
  if (!('field' in left)) {
    if ('field' in right) return comparison(right, mirrored[comparator], left);
    throw complaint(left.token, 'one side of a comparison must be a field; single quotes make text, not a name');
  }
  const { field } = left;
  if ('field' in right) {
    const other = right.field;
    if (field.kind === 'any' || other.kind === 'any' || familyOf(field) === familyOf(other)) {
      return { op: 'fields', field, comparator, other };
    }
    throw complaint(right.token, `${describe(field)} cannot be compared with ${describe(other)}`);
  }
  if (comparator === '=' || comparator === '!=') {
    return { op: 'in', field, negated: comparator === '!=', values: [literalFor(field, right, 'equality')] };
  }
  return { op: 'order', field, comparator, value: literalFor(field, right, 'order') };
}

export function likeTest({ field, token }: FieldOperand, pattern: Operand, escapeWith: Operand | null): Condition {
  if (field.kind === 'number' || field.kind === 'boolean' || field.kind === 'bytes') {
    throw complaint(token, `\`like\` needs a text field, not ${describe(field)}`);
  }
  return { op: 'like', field, negated: false, pattern: readPattern(asText(pattern), escapeWith && asText(escapeWith)) };
}

export function containsTest(left: FieldOperand, member: Operand): Condition {
  if ('field' in member) throw complaint(member.token, '`contains` takes a value; put text in single quotes');
  const field = asPath(left, 'contains');
  return { op: 'contains', field, negated: false, value: literalFor(field, member, 'equality') };
}

/** A whole column is the path with no steps. */
export function asPath({ field, token }: FieldOperand, test: string): Field & { path: Path } {
  if (!mayHoldJson(field)) throw complaint(token, `\`${test}\` needs JSON or an array, not ${describe(field)}`);
  return { ...field, path: field.path ?? { column: field, steps: [] } };
}

function asText(operand: Operand): Given {
  if ('field' in operand || operand.form !== 'text') {
    throw complaint(operand.token, "`like` takes text in single quotes, such as 'A%'");
  }
  checkStorable(operand);
  return operand;
}

function familyOf(field: Field): string {
  if (isTemporal(field)) return 'time';
  return field.kind === 'uuid' || field.kind === 'other' ? 'text' : field.kind;
}

function describe(field: Field): string {
  return `${nameText(field.name)} (${field.kind === 'other' ? field.type : field.kind})`;
}
