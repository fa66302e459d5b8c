import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Chaos, harmWithout, type Options } from './chaos.js';
import { reportOf } from './report.js';
import { points } from './schedule.js';
import { type Closer, setUpStage } from './stage.js';

/** Apart from 1, so that a run which broke down is never taken for one that caught a sabotage. */
const noVerdict = 2;

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 999999999.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .option('--faults <count>', 'how many faults to deal', wholeNumber, 200)
  .option('--seed <number>', 'decides the faults and the workloads; random by default', wholeNumber)
  .addOption(new Option('--without <part>', 'take a safeguard out').choices(Object.keys(harmWithout)))
  .exitOverride(({ exitCode }) => process.exit(exitCode && noVerdict))
  .parse()
  .opts<Options>();
options.seed ??= randomInt(1, 1_000_000);

const began = Date.now();
const seconds = () => Math.round((Date.now() - began) / 1000);
const closers: Closer[] = [];
let isLeaving = false;

async function leave(code: number, lastWords: unknown): Promise<void> {
  if (isLeaving) return;
  isLeaving = true;
  console.log(lastWords);
  // The servers end with this process in any case, so one that hangs is not waited for.
  setTimeout(() => process.exit(code), 10_000);
  await Promise.allSettled(closers.reverse().map(async (close) => close()));
  process.exit(code);
}

function conclude({ verdict, dealer, sabotageTookHold }: Chaos): [code: number, words: string] {
  const { faults, seed, without } = options;
  const run = `${dealer.dealt.length} of ${faults} faults in ${seconds()} s, seed ${seed}`;
  if (without) {
    const harm = harmWithout[without];
    if (!sabotageTookHold) return [noVerdict, `NO VERDICT: taking out the ${without} did not take hold (${run}).`];
    if (verdict.count(harm) === 0) return [noVerdict, `NO VERDICT: no ${harm} without the ${without} (${run}).`];
    return [1, `FAILED without the ${without}, as it must: ${harm} (${run}).`];
  }
  if (!verdict.isClean) return [1, `FAILED: harm was done (${run}).`];
  return dealer.dealt.length < faults ? [1, `FAILED: too few faults found work (${run}).`] : [0, `PASSED: ${run}.`];
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => leave(noVerdict, 'Interrupted.'));
process.on('uncaughtException', (error) => leave(noVerdict, error));

console.log(`Dealing ${options.faults} faults, seed ${options.seed}.`);
const chaos: Chaos = new Chaos(await setUpStage(closers), options, ({ kind, round, point }) => {
  const place = `${String(chaos.dealer.dealt.length).padStart(4)} ${String(seconds()).padStart(4)} s`;
  console.log(`${place}  ${kind.padEnd(28)} ${round.padEnd(13)} ${points[point]}`);
});
await chaos.run();
console.log(reportOf(chaos));
await leave(...conclude(chaos));
