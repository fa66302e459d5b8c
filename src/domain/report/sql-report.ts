import type { Definition } from '../run/definition.js';
import type { Job } from '../run/job.js';

/** The job's SQL as it was written. */
export function sqlOf({ select }: Job): string | undefined {
  return select.sql && `on ${select.via}, ${select.sql.trim()}`;
}

export function driftNote({ source, target }: Definition): string | null {
  if (!source.query || !target) return null;
  return 'The query has run once. A row is skipped if a field that the job sets, or reads as `current`, changes after this preview. A change to anything else that the query read is not seen.';
}
