import { z } from 'zod';
import { nearNames } from '../near-names.js';
import { type KeyPath, type Problem, refuse } from './problem.js';

type Checked<T> = { ok: true; data: T } | { ok: false; problems: Problem[] };

const typeWords: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of keys and values',
  record: 'a set of keys and values',
};

/** A finished issue no longer knows its schema, so the keys that it allows are noted while it is raised. */
const allowedKeys = new WeakMap<object, string[]>();

/** Checks data and words each complaint for a user. None of them repeats a value, which might be a secret. */
export function checkSchema<T>(schema: z.ZodType<T>, input: unknown): Checked<T> {
  const result = schema.safeParse(input, { error: causeOf });
  if (result.success) return { ok: true, data: result.data };
  return { ok: false, problems: result.error.issues.flatMap((issue) => problemsOf(issue, [])) };
}

function causeOf(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys':
      if (issue.inst instanceof z.ZodObject) allowedKeys.set(issue.keys, Object.keys(issue.inst.shape));
      return undefined;
    case 'invalid_type':
      return typeCause(issue.expected, issue.input);
    case 'invalid_value':
      return `must be ${issue.values.map(String).join(' or ')}`;
    case 'invalid_union': {
      const expected = issue.errors.flat().flatMap((inner) => (inner.code === 'invalid_type' ? [inner.expected] : []));
      return expected.length > 0
        ? `must be ${expected.map((type) => typeWords[type] ?? type).join(', or ')}`
        : undefined;
    }
    case 'too_small':
      if (issue.origin === 'number') return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
      return issue.minimum === 1 ? 'must not be empty' : undefined;
    case 'too_big':
      return issue.origin === 'string' ? `must be at most ${issue.maximum} characters long` : undefined;
    default:
      return undefined;
  }
}

function typeCause(expected: string, input: unknown): string {
  const wanted = typeWords[expected] ?? expected;
  if (input === undefined) return `is missing; give ${wanted}`;
  if (input === null) return `has no value; give ${wanted}`;
  return expected === 'string' && typeof input !== 'object' ? 'must be text; put it in quotes' : `must be ${wanted}`;
}

function problemsOf(issue: z.core.$ZodIssue, parent: KeyPath): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => unknownKey(path, key, allowedKeys.get(issue.keys) ?? []));
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => problemsOf(inner, path));
  if (issue.code === 'invalid_union') {
    const meant = issue.errors.find((branch) =>
      branch.every((inner) => inner.path.length > 0 || inner.code === 'unrecognized_keys'),
    );
    if (meant) return meant.flatMap((inner) => problemsOf(inner, path));
  }
  return [{ path, cause: issue.message }];
}

function unknownKey(path: KeyPath, key: string, allowed: string[]): Problem {
  // Inside { }, a comma in an unquoted URL turns the rest of its password into a key.
  if (!/^[\p{L}\p{N}_ -]{1,40}$/u.test(key)) {
    return {
      path,
      cause: 'holds something that is no key; put a space after each colon, and quote text that holds a comma',
    };
  }
  const [near] = nearNames(key, allowed);
  const advice = near === undefined ? `the keys here are ${allowed.join(', ')}` : `did you mean \`${near}\`?`;
  return { path: [...path, key], cause: `unknown key; ${advice}` };
}

/** For data that comes from no file. A problem with the whole of it is reported under `name`. */
export function parseData<T>(name: string, schema: z.ZodType<T>, input: unknown): T {
  const checked = checkSchema(schema, input);
  if (checked.ok) return checked.data;
  throw refuse(checked.problems.map((problem) => (problem.path.length > 0 ? problem : { ...problem, path: [name] })));
}
