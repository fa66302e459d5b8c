// Rows, files and command lines hold flat values, and often text where a task's schema wants a number or a list.
import { type Column, columnsLike } from '../../domain/column.js';
import type { Json } from '../../domain/json.js';
import { type Definition, itemShape } from '../../domain/run/definition.js';
import type { Frozen } from '../../domain/run/frozen.js';
import { fieldOf, fromFloat, toScalar, toScalars, toText, type Value } from '../../domain/value.js';

const opensJson = /^[[{"]/;
const plainNumber = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** A field of one of the task's own items, as a row holds it. `fitted` gives it back. */
export function toRowValue(value: Json, { type }: Column): Value {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? value : fromFloat(value);
  const needsQuotes = type === 'json' && typeof value === 'string' && opensJson.test(value);
  return needsQuotes || (value !== null && typeof value === 'object') ? JSON.stringify(value) : value;
}

/** The value in the type that the field wants, where that loses nothing. Else as it is, for the schema to refuse. */
export function fitted(value: Value, { kind, type }: Column): Json {
  const scalar = toScalar(value);
  if (scalar === null) return null;
  if (kind === 'text') return toText(value);
  if (kind === 'boolean') return /^(true|1)$/.test(`${scalar}`) || (/^(false|0)$/.test(`${scalar}`) ? false : scalar);
  if (typeof scalar !== 'string') return scalar;
  if (kind === 'number') return plainNumber.test(scalar) ? toScalar({ decimal: scalar }) : scalar;
  try {
    return type === 'json' && opensJson.test(scalar) ? JSON.parse(scalar) : scalar;
  } catch {
    return scalar;
  }
}

type Reader = (frozen: Frozen) => Json | undefined;

/** Reads a field of the task's item from a column, a lookup or a group's members. Null if the selection has none. */
export function readerOf(definition: Pick<Definition, 'source' | 'lookups' | 'groupBy'>, field: Column): Reader | null {
  const { columns, lookups } = itemShape(definition);
  const [column] = columnsLike(field.name, columns);
  if (column) {
    return ({ row }) => {
      const value = fieldOf(row, column.name);
      // An optional field is left out where a row has null.
      return value === null && (!field.nullable || !Object.hasOwn(row, column.name)) ? undefined : fitted(value, field);
    };
  }
  if (lookups.some(({ name }) => name === field.name)) return (frozen) => lookupsOf(frozen)[field.name];
  if (field.name !== 'items' || !definition.groupBy) return null;
  return ({ items = [] }) => items.map((member) => ({ ...toScalars(member.row), ...lookupsOf(member) }));
}

function lookupsOf({ lookups = {} }: Frozen): Record<string, Json> {
  return Object.fromEntries(Object.entries(lookups).map(([name, row]) => [name, row && toScalars(row)]));
}
