import type { Definition } from '../run/definition.js';
import type { Job } from '../run/job.js';
import { sqlLabel } from './progress.js';

export function sqlSource({ select, statement }: Job): string | undefined {
  return statement
    ? `the rows of this statement on ${statement.via}`
    : select.via && `the rows of this query on ${select.via}`;
}

/** The job's SQL as it was written. */
export function sqlLines({ select, statement }: Job): string[] {
  const sql = statement?.sql ?? select.sql;
  return sql === undefined ? [] : [sqlLabel + sql.trim().replaceAll('\r\n', '\n')];
}

export function driftNote({ source: { query }, target, job }: Definition): string | null {
  if (!query || !target) return null;
  if (!job.statement) {
    return 'The query has run once. A row is skipped if someone changes what the job overwrites or reads as `current`. A change to anything else that the query read is not seen.';
  }
  const watched = job.delete ? 'it' : new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(query.reads ?? []);
  const seen = watched && `A row is skipped if someone changes ${job.delete ? '' : 'its '}${watched} meanwhile. `;
  return `The database has worked this out once. ${seen}A change to other rows that the statement read is not seen.`;
}
