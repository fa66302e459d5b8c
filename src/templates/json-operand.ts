import { isList, isObject, membersOf } from '../domain/json-path/members.js';
import type { Path } from '../domain/json-path/path.js';
import { documentOf, placeOf, valueOfJson } from '../domain/json-path/read.js';
import { spend, spendOnText, stepsPerElement } from './budget.js';
import { Fields, jsonTextOf, jsonTexts, maxDepth, propertyOf, toOperand, toStored } from './operand.js';

/** A column's value, or any text, as the JSON that it holds. What is a list or an object already stays as it is. */
export function parsed(operand: unknown, column: Path['column']): unknown {
  if (Array.isArray(operand) || operand instanceof Fields) return operand;
  return operandOf(documentOf(toStored(operand), column), { column, steps: [] });
}

/** An object's members are read when they are asked for. One that it lacks is null. */
class JsonObject extends Fields {
  readonly #read: (name: string) => unknown;

  constructor(json: string, path: Path) {
    const members = membersOf(json);
    spend(members.length * stepsPerElement);
    const known = new Map<string, unknown>();
    const read = (name: string): unknown => {
      if (!known.has(name)) {
        spend(members.length * stepsPerElement);
        const member = members[placeOf(json, members, name, path)];
        known.set(name, operandOf(member?.value, { ...path, steps: [...path.steps, name] }));
      }
      return known.get(name);
    };
    super(new Set(members.map(({ key = '' }) => key)), read);
    this.#read = read;
  }

  override get(name: string): unknown {
    return this.#read(name);
  }
}

function operandOf(json: string | undefined, path: Path): unknown {
  if (json === undefined) return null;
  if ((!isObject(json) && !isList(json)) || path.steps.length >= maxDepth) return toOperand(valueOfJson(json));
  spendOnText(json.length);
  const operand = isObject(json)
    ? new JsonObject(json, path)
    : membersOf(json).map(({ value }, index) => operandOf(value, { ...path, steps: [...path.steps, index] }));
  jsonTexts.set(operand, json);
  return operand;
}

/** One step of a path. As in a condition, one that leads nowhere gives null. */
export function stepInto(operand: unknown, key: unknown): unknown {
  const isIndex = jsonTextOf(operand)?.[0] === '[' && typeof key === 'string' && /^\d+$/.test(key);
  return propertyOf(operand, isIndex ? Number(key) : key) ?? null;
}
