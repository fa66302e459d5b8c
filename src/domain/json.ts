import { z } from 'zod';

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
