import type { Queries } from '../../domain/sql/queries.js';
import { errorOf } from '../refusals.js';
import { Refused, reading } from './refused.js';

/** Reports a driver's refusals as every other read does. */
export function readingQueries(queries: Queries): Queries {
  return {
    syntax: queries.syntax,
    columns: (query) => reading(() => queries.columns(query)),
    check: (statement) => reading(async () => queries.check?.(statement)),
    async *rows(query, signal) {
      try {
        yield* queries.rows(query, signal);
      } catch (error) {
        throw error instanceof Refused ? errorOf(error.refusal) : error;
      }
    },
  };
}
