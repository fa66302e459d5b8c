import { isSafeNumber, parse } from 'lossless-json';
import type { z } from 'zod';
import { refuse } from '../../config/document/problem.js';
import { checkSchema } from '../../config/document/schema-check.js';
import { badInput, HoldpointError, messageOf } from '../../domain/errors.js';
import { number, shorten } from '../../domain/words.js';
import { ApiError } from './problem.js';

export const bodyLimitBytes = 1024 * 1024;
const deepestNesting = 64;

export function checkInput<T>(schema: z.ZodType<T>, input: unknown, place: string): T {
  const checked = checkSchema(schema, input);
  if (checked.ok) return checked.data;
  throw refuse(checked.problems.map((problem) => (problem.path.length > 0 ? problem : { ...problem, path: [place] })));
}

/** Reads JSON whatever the content type says, as `curl -d` sends another. No body counts as `{}`. */
export async function readJson(request: Request): Promise<unknown> {
  const bytes = await readLimited(request);
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (text.trim() === '') return {};
    const value: unknown = JSON.parse(text);
    checkNesting(value, deepestNesting);
    // JSON.parse alone would round a 64-bit id, and keep only the last of two keys.
    parse(text, null, exactNumber);
    return value;
  } catch (error) {
    if (error instanceof HoldpointError) throw error;
    throw badInput(`The body is not JSON in UTF-8: ${shorten(messageOf(error), 200)}`);
  }
}

function exactNumber(digits: string): number {
  if (isSafeNumber(digits)) return Number(digits);
  throw badInput(`The number ${shorten(digits, 40)} cannot be read exactly. Put it in quotes.`);
}

function checkNesting(value: unknown, levels: number): void {
  if (value === null || typeof value !== 'object') return;
  if (levels === 0) throw badInput(`The body may be nested ${deepestNesting} deep at most.`);
  for (const part of Object.values(value)) checkNesting(part, levels - 1);
}

/** Touches the body only once it is read. A refusal can then still be sent over the same connection. */
export async function* contentOf(request: Request): AsyncGenerator<Uint8Array> {
  yield* request.body?.values({ preventCancel: true }) ?? [];
}

async function readLimited(request: Request): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of contentOf(request)) {
    size += chunk.length;
    if (size <= bodyLimitBytes) chunks.push(chunk);
    // Some more is read and dropped, since most clients hear no answer while they are sending.
    else if (size > 8 * bodyLimitBytes) break;
  }
  if (size <= bodyLimitBytes) return Buffer.concat(chunks);
  throw new ApiError('too_large', `A body may have ${number(bodyLimitBytes)} bytes at most. Nothing was changed.`);
}
