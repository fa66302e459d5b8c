import { messageOf } from '../../src/domain/errors.js';
import { scenariosToPlay } from './scenarios.js';
import { simulate } from './simulate.js';
import type { Coverage } from './world.js';

// A process of `npm run simulate`. It plays each seed that it is sent, and ends with its parent.

export interface Order {
  scenario: string;
  seed: number;
}

export interface Played {
  coverage: Coverage;
  failure: string | null;
}

process.on('message', async ({ scenario, seed }: Order) => {
  const played: Played = { coverage: {}, failure: null };
  for (const wanted of scenariosToPlay().filter(({ name }) => name === scenario)) {
    played.failure = await simulate(wanted, seed, played.coverage).then(() => null, messageOf);
  }
  process.send?.(played);
});
