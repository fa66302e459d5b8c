import { z } from 'zod';
import { pageSizeFor } from '../actions/attempt.js';
import { durationSchema } from '../config/duration.js';
import { badInput, HoldpointError } from '../domain/errors.js';
import { busyPlanStates } from '../domain/plan/situation.js';
import { totalOf } from '../domain/run/item.js';
import { activeStates } from '../domain/run/run.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Context, checked } from './context.js';
import { eraseOne, markOne } from './prune-run.js';
import { type Kept, type Pruning, Retention } from './retention.js';

export interface PruneOptions {
  /** Only this run, or this plan with its runs. The job's text, the title and the messages go too. */
  run?: string;
  /** How long ago a run or a plan must have ended, such as `180d`. Default: the config's `undoWindow`. */
  olderThan?: string;
  /** Allows an `olderThan` that is shorter than the undo window, and a `run` that ended inside it. */
  force?: boolean;
  /** Leaves what has ended after this time. Pass a dry run's, to remove nothing newer than it showed. */
  endedBefore?: string;
  /** Only say what would go. */
  dryRun?: boolean;
  /** Also give the free space back to the system. It locks the ledger, so it is refused while anything is at work. */
  compact?: boolean;
}

export interface PruneReport {
  dryRun: boolean;
  endedBefore: string;
  removed: {
    runs: { id: string; endedAt: string; items: number }[];
    plans: { id: string; endedAt: string }[];
    files: { id: string; name: string; bytes: number }[];
  };
  kept: Kept[];
  /** The ledger's size on disk. */
  bytes: { before: number; after: number };
}

const optionsSchema = z.strictObject({
  run: z
    .string()
    .regex(/^\P{Cc}+$/u, 'give the id of a run')
    .optional(),
  olderThan: z
    .string()
    .optional()
    .transform((text) => (/^0 ?(ms|s|m|h|d)?$/.test(text ?? '') ? '1ms' : text))
    .pipe(durationSchema.optional()),
  force: z.boolean().optional(),
  endedBefore: z.iso.datetime().optional(),
  dryRun: z.boolean().default(false),
  compact: z.boolean().optional(),
});

const mostItemsPerCommit = 500;

export async function prune(context: Context, options: PruneOptions): Promise<PruneReport> {
  const { ledger, config, notify } = context;
  const { undoWindowMs } = config();
  const {
    run,
    olderThan = undoWindowMs,
    force = false,
    endedBefore,
    dryRun,
    compact,
  } = checked(optionsSchema, options);
  if (run !== undefined && options.olderThan !== undefined) {
    throw badInput('Give either --run or --older-than, not both. Nothing was changed.');
  }
  if (olderThan < undoWindowMs && !force) {
    throw new HoldpointError(
      'refused',
      `${options.olderThan} is shorter than the undo window, so runs that may still be undone would go. Shorten \`undoWindow\` in the config, or add --force. Nothing was changed.`,
    );
  }
  const busy = compact && (await objectionToCompacting(ledger));
  if (busy) throw new HoldpointError('refused', `${busy} Nothing was changed.`);

  const latest = endedBefore === undefined ? Number.POSITIVE_INFINITY : Date.parse(endedBefore);
  const cutOff = Math.max(0, Math.min(ledger.clock() - olderThan, latest));
  const before = await ledger.pruner.bytes();
  const { removed, kept } =
    run === undefined
      ? await removeOld(ledger, cutOff, dryRun)
      : await sweep(ledger, await markOne(context, { id: run, cutOff, force, dryRun }), dryRun);
  if (run !== undefined && !dryRun) await eraseOne(ledger, run);
  if (compact && !dryRun) {
    const busyNow = await objectionToCompacting(ledger);
    if (busyNow) notify(busyNow);
    else await ledger.pruner.compact();
  }
  const bytes = { before, after: await ledger.pruner.bytes() };
  return { dryRun, endedBefore: new Date(cutOff).toISOString(), removed, kept, bytes };
}

async function objectionToCompacting(ledger: Ledger): Promise<string | null> {
  const [listed] = await ledger.list({ states: activeStates, limit: 1 });
  const [plan] = await ledger.plans.list({ states: busyPlanStates, limit: 1 });
  const busy = listed ? `run ${listed.run.id}` : plan && `plan ${plan.id}`;
  return busy ? `The ledger cannot be compacted while ${busy} is at work, because that locks it.` : null;
}

/** All is marked before any is swept, so a prune that is killed leaves its successor the same picture. */
export async function removeOld(
  ledger: Ledger,
  cutOff: number,
  dryRun: boolean,
): Promise<Pick<PruneReport, 'removed' | 'kept'>> {
  const { pruner, files } = ledger;
  const retention = await Retention.survey(ledger, cutOff);
  const runs = await retention.takeRuns(async (surveyed) => dryRun || pruner.markRun(surveyed));
  const plans = await retention.takePlans(async ({ status }) => (dryRun ? undefined : pruner.markPlan(status.id)));
  const copies = await retention.takeFiles(runs, async (file) => dryRun || files.remove(file));
  return sweep(ledger, { runs, plans, files: copies, kept: retention.kept }, dryRun);
}

async function sweep(
  { pruner, files }: Ledger,
  { runs, plans, files: copies, kept }: Pruning,
  dryRun: boolean,
): Promise<Pick<PruneReport, 'removed' | 'kept'>> {
  if (!dryRun) {
    for (const { run } of runs)
      await pruner.sweepRun(run.id, Math.min(pageSizeFor(run.largestItemBytes), mostItemsPerCommit));
    for (const { status } of plans) await pruner.sweepPlan(status.id);
    const loose = await files.looseChunks();
    await pruner.inTurns(async () => {
      const hash = loose.pop();
      if (hash !== undefined) await files.removeIfLoose(hash);
      return loose.length > 0;
    });
  }
  const removed = {
    runs: runs.map(({ run, since }) => ({ id: run.id, endedAt: since, items: totalOf(run.counts) })),
    plans: plans.map(({ status, since }) => ({ id: status.id, endedAt: since })),
    files: copies.map(({ id, name, size }) => ({ id, name, bytes: size })),
  };
  return { removed, kept };
}
