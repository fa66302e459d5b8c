import { z } from 'zod';
import { countsSchema, type ItemState, totalOf } from './item.js';
import { policySchema, type Run, runStateSchema } from './run.js';

const awaitingSchema = z.object({ kind: z.enum(['approval', 'proposal', 'resume', 'decision']), digest: z.string() });
export type Awaiting = z.infer<typeof awaitingSchema>;

/** Holds no value of any row, so it may enter workflow history. */
export const statusSchema = z.object({
  id: z.string(),
  title: z.string(),
  policy: policySchema,
  state: runStateSchema,
  clean: z.boolean(),
  awaiting: awaitingSchema.nullable(),
  proposal: z.object({ impact: z.object({ undo: z.int(), redo: z.int(), drop: z.int(), add: z.int() }) }).nullable(),
  total: z.int(),
  counts: countsSchema,
  /** Items with a write, an undo or a redo still to come. */
  remaining: z.int(),
  /** Only once it is pruned: its counts stand, and its items and journal are gone. */
  prunedAt: z.string().optional(),
});

export type Status = z.infer<typeof statusSchema>;

export const uncleanStates: readonly ItemState[] = ['pending', 'started', 'skipped', 'failed', 'unknown', 'conflict'];

export function statusOf(run: Run): Status {
  const { id, title, policy, state, counts, remaining, prunedAt } = run;
  const tally = run.proposal?.tally;
  return {
    id,
    title,
    policy,
    state,
    clean: state === 'completed' && uncleanStates.every((unclean) => counts[unclean] === 0) && !run.effects?.doubts,
    awaiting: awaitingOf(run),
    proposal: tally ? { impact: { undo: tally.undo, redo: tally.redo, drop: tally.drop, add: tally.add } } : null,
    total: totalOf(counts),
    counts,
    remaining,
    ...(prunedAt !== undefined && { prunedAt }),
  };
}

export function awaitingOf(run: Run): Awaiting | null {
  if (run.digest === null) return null;
  if (run.state === 'awaiting_approval') return { kind: 'approval', digest: run.digest };
  if (run.state === 'needs_decision') return { kind: 'decision', digest: run.digest };
  return { kind: run.proposal ? 'proposal' : 'resume', digest: run.digest };
}
