import { number } from '../src/domain/words.js';

export interface Sizes {
  rounds: number;
  /** Multiplies every number of items. Below 1 it only shows that the benchmark works. */
  scale: number;
}

export interface Verdict {
  text: string;
  met: boolean;
}

export interface Figures {
  /** By their label, which ends in their unit. */
  samples: Record<string, number[]>;
  verdicts: Verdict[];
}

export function median(samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

export function ratio(samples: number[], against: number[]): number {
  return median(samples) / median(against);
}

export function shown(value: number): string {
  return value >= 100 || Number.isInteger(value) ? number(Math.round(value)) : value.toPrecision(3);
}

export function atLeast(goal: number, value: number, what: string): Verdict {
  return { text: `${what}: ${shown(value)} (at least ${goal})`, met: value >= goal };
}

export function atMost(goal: number, value: number, what: string): Verdict {
  return { text: `${what}: ${shown(value)} (at most ${goal})`, met: value <= goal };
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

export interface Target {
  reset(count: number): Promise<void> | void;
  /** Throws unless exactly the first `count` items were changed. */
  verify(count: number): Promise<void> | void;
}

export interface Contestant {
  items: number;
  /** Gets ready, and gives the work to time. */
  prepare(count: number): Promise<() => Promise<unknown>>;
  /** In place of the target's. */
  verify?: Target['verify'];
}

/** Items a second. After a warm-up each, the contestants take turns, so that a change in the machine's speed hits all. */
export async function race<Name extends string>(
  target: Target,
  contestants: Record<Name, Contestant>,
  { rounds, scale }: Sizes,
): Promise<Record<Name, number[]>> {
  const names = Object.keys(contestants) as Name[];
  const rates = Object.fromEntries(names.map((name) => [name, [] as number[]])) as Record<Name, number[]>;
  for (let round = 0; round <= rounds; round++) {
    for (const name of names) {
      const count = Math.ceil(contestants[name].items * scale * (round === 0 ? 0.2 : 1));
      await target.reset(count);
      const seconds = await secondsOf(await contestants[name].prepare(count));
      await (contestants[name].verify?.(count) ?? target.verify(count));
      console.error(`  ${round === 0 ? 'warm-up' : `round ${round}`}, ${name}: ${shown(count / seconds)} items/s`);
      if (round > 0) rates[name].push(count / seconds);
    }
  }
  return rates;
}
