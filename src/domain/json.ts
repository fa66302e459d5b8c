import { z } from 'zod';
import { badInput } from './errors.js';

export type Json = null | string | number | boolean | Json[] | { [key: string]: Json };

export function isRecord(value: unknown): value is Record<string, Json> {
  return value !== null && typeof value === 'object' && !Array.isArray(value);
}

/** JSON whose numbers meet `number`. A schema that holds itself needs a name, `id`, in the OpenAPI document. */
export function jsonWith(number: z.ZodType<number>, id: string): z.ZodType<Json> {
  const json: z.ZodType<Json> = z
    .lazy(() => z.union([z.string(), number, z.boolean(), z.null(), z.array(json), z.record(z.string(), json)]))
    .meta({ id });
  return json;
}

export const jsonSchema = jsonWith(z.number(), 'JsonValue');

/** For data that `JSON.parse` has read, which rounds a 64-bit id without a word. */
export function checkExactNumbers(value: unknown): void {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw badInput(`A number near ${value} is too large to be read exactly. Put it in quotes.`);
  }
  if (value !== null && typeof value === 'object') Object.values(value).forEach(checkExactNumbers);
}
