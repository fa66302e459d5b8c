import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Order, Played } from './player.js';
import { scenariosToPlay, seedsToPlay, wholeNumber } from './scenarios.js';
import type { Coverage } from './world.js';

const failuresToShow = 3;
const seeds = seedsToPlay(10_000);
const scenarios = scenariosToPlay();
const processes = Math.min(wholeNumber('HOLDPOINT_PROCESSES') ?? availableParallelism(), seeds.length);

function startPlayer(): ChildProcess {
  return fork(new URL('./player.ts', import.meta.url)).on('exit', (code, signal) => {
    if (code !== 0) throw new Error(`A process of the simulation ended with ${signal ?? code}.`);
  });
}

async function play(scenario: string, players: ChildProcess[]): Promise<void> {
  const coverage: Coverage = {};
  const failed: number[] = [];
  const began = performance.now();
  const unplayed = seeds.values();
  const keepBusy = async (player: ChildProcess): Promise<void> => {
    for (const seed of unplayed) {
      player.send({ scenario, seed } satisfies Order);
      const [{ failure, coverage: seen }] = (await once(player, 'message')) as [Played];
      for (const [what, count] of Object.entries(seen)) coverage[what] = (coverage[what] ?? 0) + count;
      if (failure) console.error(failed.push(seed) <= failuresToShow ? `${failure}\n` : failure.split('\n')[0]);
      if (seed % 1000 === 0) console.log(`${scenario}: at seed ${seed}`);
    }
  };
  await Promise.all(players.map(keepBusy));
  const lines = Object.keys(coverage).sort();
  const isOfSeeds = (what: string): boolean => what.startsWith('seeds ');
  for (const what of [...lines.filter((line) => !isOfSeeds(line)), ...lines.filter(isOfSeeds)]) {
    console.log(`${String(coverage[what]).padStart(9)}  ${what}`);
  }
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(`${scenario}: ${failed.length} of ${seeds.length} seeds failed, in ${seconds} s`);
  if (failed.length > 0) process.exitCode = 1;
}

const players = Array.from({ length: processes }, startPlayer);
for (const { name } of scenarios) await play(name, players);
for (const player of players) player.disconnect();
