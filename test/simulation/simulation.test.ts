import { describe, expect, it } from 'vitest';
import { scenariosToPlay, seedsToPlay } from './scenarios.js';
import { simulate } from './simulate.js';
import type { Coverage } from './world.js';

const everyScenarioCovers = [
  ...['crash', 'freeze', 'thaw after the end', 'terminate', 'ledger down', 'ledger commit unanswered'],
  ...['accepted approve', 'refused command', 'stale command', 'repeated command', 'repeated message'],
  ...['run blocked', 'run completed', 'run aborted'],
  ...['seeds with concurrency', 'seeds with a rate limit', 'queued for a turn', 'wait in a timer'],
];

describe.each(scenariosToPlay())('the $name scenario', (scenario) => {
  const { usualSeeds = 100 } = scenario;
  const seeds = seedsToPlay(usualSeeds);

  it(`keeps the promises, and finishes, for ${seeds.length} seeds`, {
    timeout: 60_000 + 2000 * seeds.length,
  }, async () => {
    const coverage: Coverage = {};
    for (const seed of seeds) await simulate(scenario, seed, coverage);
    if (seeds.length < usualSeeds) return;
    const rare = [...everyScenarioCovers, ...scenario.mustCover].filter((what) => (coverage[what] ?? 0) < 2);
    expect(rare, 'what happened less than twice').toEqual([]);
  });

  it('plays a seed the same way each time, and another seed differently', async () => {
    const trace = await simulate(scenario, 7);
    expect(await simulate(scenario, 8)).not.toEqual(trace);
    expect(await simulate(scenario, 7)).toEqual(trace);
  });
});
