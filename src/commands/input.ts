import type { z } from 'zod';
import { badInput, faultsOf } from '../domain/errors.js';

/** Scripts in plain JavaScript have no type checker to stop a wrong argument. */
export function checked<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (!result.success) throw badInput(`${faultsOf(result.error)}. Nothing was changed.`);
  return result.data;
}
