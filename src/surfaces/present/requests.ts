// What the API and MCP do alike to answer a request in bounded size and time.
import { HoldpointError } from '../../domain/errors.js';

/** A page of runs or plans. `next` is the id to list after, or null on the last page. */
export async function listPage<Query extends { limit: number }, Listed extends { id: string }>(
  list: (query: Query) => Promise<Listed[]>,
  query: Query,
): Promise<{ page: Listed[]; next: string | null }> {
  const found = await list({ ...query, limit: query.limit + 1 });
  const page = found.slice(0, query.limit);
  return { page, next: found.length > page.length ? (page.at(-1)?.id ?? null) : null };
}

/** Less than the minute after which MCP clients give a call up. */
export const longestWaitSeconds = 45;

interface Waiting {
  timeoutMs: number;
  signal: AbortSignal;
  onProgress(progress: { id: string }): void;
}

/** Does work that waits for a run or a plan. When the time is up, it gives what `look` finds. */
export async function waitAtMost<View>(
  work: (waiting: Waiting) => Promise<View>,
  look: (id: string) => Promise<View>,
  signal: AbortSignal,
  seconds = longestWaitSeconds,
): Promise<View> {
  let id: string | undefined;
  const onProgress: Waiting['onProgress'] = (progress) => {
    id = progress.id;
  };
  try {
    return await work({ timeoutMs: seconds * 1000, signal, onProgress });
  } catch (error) {
    if (id === undefined || !(error instanceof HoldpointError) || error.code !== 'timeout') throw error;
    return look(id);
  }
}
