import { it } from 'vitest';
import { hasPostgres } from '../support/postgres.js';
import { playCrowd } from './crowd.js';

it.runIf(hasPostgres)('finishes small runs beside huge ones, and keeps three workers to one rate limit', async () => {
  await playCrowd({ smallRuns: 8, rows: 2500, pace: { perSecond: 40 }, requests: 400, perSecond: 6 });
});
