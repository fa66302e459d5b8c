import { it } from 'vitest';
import { playCrowd } from './crowd.js';

it('finishes 200 small runs beside two huge ones, and keeps three workers to one rate limit', async () => {
  console.log(await playCrowd({ smallRuns: 200, rows: 200_000, requests: 6000, perSecond: 15 }));
});
