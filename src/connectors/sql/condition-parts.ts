import type { Field } from '../../domain/condition/tree.js';

/** Collects bound values. Bind them in the order in which they stand in the SQL. */
export class Parameters {
  readonly values: unknown[] = [];
  readonly #placeholder: (index: number) => string;

  constructor(placeholder: (index: number) => string) {
    this.#placeholder = placeholder;
  }

  bind(value: unknown): string {
    return this.#placeholder(this.values.push(value) - 1);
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
