export const errorCodes = ['bad_input', 'not_found', 'refused', 'stale', 'unreachable', 'timeout'] as const;
export type ErrorCode = (typeof errorCodes)[number];

/** An error whose message is written for the user: it names the place, the cause and what to do next. */
export class HoldpointError extends Error {
  override readonly name: string = 'HoldpointError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A fault that will pass, and whose server has said when. */
export class TryLater extends HoldpointError {
  constructor(
    message: string,
    readonly waitMs: number,
  ) {
    super('unreachable', message);
  }
}

export function badInput(message: string): HoldpointError {
  return new HoldpointError('bad_input', message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs a check and puts the place, such as `select.where`, in front of its complaint. */
export function at<T>(place: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw placed(place, error);
  }
}

export function atAsync<T>(place: string, check: () => Promise<T>): Promise<T> {
  return check().catch((error: unknown) => Promise.reject(placed(place, error)));
}

function placed(place: string, error: unknown): unknown {
  return error instanceof HoldpointError ? new HoldpointError(error.code, `${place}: ${error.message}`) : error;
}

export function isBadInput(error: unknown): error is HoldpointError {
  return error instanceof HoldpointError && error.code === 'bad_input';
}

export function faultsOf({ issues }: { issues: readonly { path: PropertyKey[]; message: string }[] }): string {
  return issues.map(({ path, message }) => `${path.map(String).join('.') || 'input'}: ${message}`).join('; ');
}

/** SQLite reports a quota or a limit on the size of a file as a failed write. 53100 is PostgreSQL's `disk_full`. */
const outOfSpaceCodes = [
  'SQLITE_FULL',
  'SQLITE_IOERR_WRITE',
  'SQLITE_IOERR_SHMSIZE',
  '53100',
  'ENOSPC',
  'EDQUOT',
  'EFBIG',
];

export function meansNoSpace(error: unknown): boolean {
  return error instanceof Error && 'code' in error && outOfSpaceCodes.includes(String(error.code));
}

/** The data itself rules the selection out, so trying again would not help. */
export class Unselectable extends HoldpointError {
  constructor(message: string) {
    super('bad_input', message);
  }
}
