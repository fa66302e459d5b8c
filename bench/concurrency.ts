import { randomUUID } from 'node:crypto';
import type { Job } from '../src/index.js';
import { atLeast, type Figures, race, ratio, type Sizes } from './measure.js';
import { holdpoint, withProject } from './project.js';
import { SlowApi } from './slow-api.js';

const select = { from: 'crm.contacts', all: true } as const;

const update = (concurrency: number): Job => ({ select, update: { set: { owner: 'ben' } }, pace: { concurrency } });

/** The round's own id keeps the duplicate guard from leaving the requests out. */
const request = (concurrency: number): Job => ({
  select,
  request: { via: 'crm', method: 'POST', path: '/contacts/{{ id }}', json: { owner: 'ben', round: randomUUID() } },
  pace: { concurrency },
});

/** Sixteen at once against one, for both ways to write to an API: updating its records, and irreversible requests. */
export async function measureConcurrency(sizes: Sizes): Promise<Figures> {
  const api = new SlowApi();
  const crm = {
    type: 'http',
    url: await api.listen(),
    resources: { contacts: { path: '/contacts', pagination: 'none' } },
  };
  const rates = await withProject({ connections: { crm } }, ({ client }) => {
    // Above 100 items, one at a time has slices too, and so is at its quickest.
    const contestants = {
      update: holdpoint(client, 110, () => update(1)),
      updates: holdpoint(client, 1200, () => update(16)),
      request: holdpoint(client, 40, () => request(1)),
      requests: holdpoint(client, 1200, () => request(16)),
    };
    return race(api, contestants, sizes);
  }).finally(() => api.close());
  return {
    samples: {
      'REST updates, 1 at once (items/s)': rates.update,
      'REST updates, 16 at once (items/s)': rates.updates,
      'Requests, 1 at once (items/s)': rates.request,
      'Requests, 16 at once (items/s)': rates.requests,
    },
    verdicts: [
      atLeast(12, ratio(rates.updates, rates.update), 'REST updates, 16 at once against 1'),
      atLeast(12, ratio(rates.requests, rates.request), 'Requests, 16 at once against 1'),
    ],
  };
}
