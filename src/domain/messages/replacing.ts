import { parseCondition } from '../condition/index.js';
import { isBadInput } from '../errors.js';
import type { Correction } from '../run/correction.js';
import type { MessageContext } from './read-message.js';

/**
 * Whether a correction takes the place of an earlier one that is not accepted yet. Corrections add up, except where
 * the sum can never be meant: "only Canada" and then "only Germany" leave nothing, and `only X` adds nothing to `where X`.
 */
export function supersedes(later: Correction, earlier: Correction, context: MessageContext): boolean {
  if (later.only === undefined || Object.values(earlier).filter((part) => part !== undefined).length > 1) return false;
  if (earlier.where !== undefined) return earlier.where === later.only;
  const field = earlier.only === undefined ? null : listedField(earlier.only, context);
  return field !== null && field === listedField(later.only, context);
}

/** The field of a condition that only lists values. */
function listedField(text: string, { columns, params }: MessageContext): string | null {
  try {
    const condition = parseCondition(text, columns, params);
    return condition.op === 'in' && !condition.negated ? condition.field.name : null;
  } catch (error) {
    if (isBadInput(error)) return null;
    throw error;
  }
}
