import { STATUS_CODES } from 'node:http';
import { type ErrorCode, HoldpointError } from '../../domain/errors.js';

type ApiCode = 'unauthorized' | 'forbidden' | 'too_large' | 'key_reused' | 'internal';

const statuses: Record<ErrorCode | ApiCode, number> = {
  bad_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  refused: 409,
  stale: 409,
  too_large: 413,
  key_reused: 422,
  internal: 500,
  unreachable: 503,
  timeout: 504,
};

/** A refusal that only HTTP knows. */
export class ApiError extends Error {
  constructor(
    readonly code: ApiCode,
    message: string,
  ) {
    super(message);
  }
}

export function isForCaller(error: unknown): error is ApiError | HoldpointError {
  return error instanceof ApiError || error instanceof HoldpointError;
}

/** RFC 9457. Any other error's own words are for the log only. */
export function problemResponse(error: unknown): Response {
  const { code, message } = isForCaller(error)
    ? error
    : new ApiError('internal', "Holdpoint has a fault. The server's log has the cause.");
  const status = statuses[code];
  const headers = {
    'content-type': 'application/problem+json',
    ...(code === 'unauthorized' && { 'www-authenticate': 'Bearer' }),
    ...(code === 'too_large' && { connection: 'close' }),
  };
  const problem = { type: 'about:blank', title: STATUS_CODES[status], status, detail: message, code };
  return new Response(JSON.stringify(problem), { status, headers });
}
