import { z } from 'zod';
import { nextRound } from '../effect/facts.js';
import { correctedInDoubt, hasCallInDoubt } from '../effect/reversal.js';
import { pick, sameRow } from '../value.js';
import { rowSchema } from '../value-schema.js';
import { isNew } from './images.js';
import { type Item, queued, type Rendering, rendered, settled } from './item.js';
import { owedFor } from './standing.js';

export const changeKinds = [
  /** Done, and now excluded. */
  'undo',
  /** Done with a value that is now wrong. */
  'redo',
  /** Not written, and now excluded. */
  'drop',
  'add',
  /** Not written yet, and will get another value. */
  'revalue',
  /** Was waiting for an undo or a redo that is no longer wanted. */
  'keep',
  /** Its new values cannot be worked out. */
  'fail',
] as const;
export const changeKindSchema = z.enum(changeKinds);
export type ChangeKind = z.infer<typeof changeKindSchema>;

/** What a proposal would do to one item. */
export const changeSchema = z.object({
  kind: changeKindSchema,
  rendering: z
    .union([z.object({ goal: rowSchema }), z.object({ problem: z.string(), noMatch: z.literal(true).optional() })])
    .optional(),
  /** How someone else has changed the row since our write, if they had when the proposal was made. */
  conflict: z.string().optional(),
});

export type Change = z.infer<typeof changeSchema>;

export const tallySchema = z.record(changeKindSchema, z.int().nonnegative());
export type Tally = z.infer<typeof tallySchema>;

export function noTally(): Tally {
  return Object.fromEntries(changeKinds.map((kind) => [kind, 0])) as Tally;
}

export interface Corrected {
  /** Whether the corrections select the item; undefined if they do not speak of it. */
  verdict: boolean | undefined;
  /** The fields that the corrections set. */
  fields: readonly string[];
  /** Works out these fields, or all, from the item's frozen values. */
  render(fields?: readonly string[]): Rendering;
}

/**
 * Compares what an item should now be with what it is. An item that the corrections do not speak of
 * stays as it is, so one that a person chose to keep does not come up again.
 */
export function changeFor(item: Item, { verdict, fields, render }: Corrected): Change | null {
  // Work that may have happened counts as done, unless a person has decided to leave it.
  const inDoubt = hasCallInDoubt(item) ? item.effect?.call?.content : undefined;
  if (inDoubt && item.state === 'skipped') return null;
  const applied = item.applied ?? inDoubt;
  if (!(verdict ?? item.wanted)) {
    if (verdict === undefined) return null;
    if (applied) return { kind: 'undo' };
    return item.wanted ? { kind: 'drop' } : null;
  }
  if (item.wanted && fields.length === 0) return null;

  const rendering = renderOver(item, fields, render);
  if ('problem' in rendering) return item.reason === 'no_match' ? null : { kind: 'fail', rendering };
  if (applied) {
    const emptied = isNew(item) && Object.keys(applied).find((field) => !Object.hasOwn(rendering.goal, field));
    if (emptied) {
      const problem = `${emptied} would get its default, which only a new row can; undo the item and include it again`;
      return { kind: 'fail', rendering: { problem } };
    }
    if (!sameRow(applied, rendering.goal)) return { kind: 'redo', rendering };
    return sameRow(item.goal, rendering.goal) ? null : { kind: 'keep', rendering };
  }
  if (!item.wanted) return { kind: 'add', rendering };
  if (item.state === 'skipped' || sameRow(item.goal, rendering.goal)) return null;
  return { kind: item.state === 'unchanged' ? 'redo' : 'revalue', rendering };
}

function renderOver(item: Item, fields: readonly string[], render: Corrected['render']): Rendering {
  if (!item.goal) return render();
  const rendering = render(fields);
  // A new row's goal leaves out what is to get its default.
  const kept = Object.keys(item.goal).filter((field) => !isNew(item) || !fields.includes(field));
  return 'goal' in rendering ? { goal: { ...pick(item.goal, kept), ...rendering.goal } } : rendering;
}

/** The item once a person has accepted the change, or null if `keepDone` leaves it alone. */
export function applyChange(item: Item, change: Change, revision: number, keepDone: boolean): Item | null {
  const { kind, rendering } = change;
  const inDoubt = hasCallInDoubt(item);
  const isDone = item.applied || inDoubt || item.state === 'unchanged';
  if (keepDone && kind !== 'keep' && kind !== 'drop' && isDone) return null;
  if (inDoubt)
    return rendering && 'problem' in rendering ? null : correctedInDoubt(item, rendering?.goal ?? null, revision);
  if (!rendering) {
    const unwanted = { wanted: false, goal: null };
    // A late answer may have settled a call since the proposal was made.
    if (kind === 'undo' && item.applied) return queued(item, revision, unwanted);
    return settled(item, item.stored ? 'undone' : 'excluded', unwanted);
  }
  const next = rendered(item, rendering, revision);
  if (kind === 'keep' && item.applied)
    return item.state === 'conflict' ? { ...item, wanted: true, goal: next.goal } : { ...next, due: null };
  // A pending item keeps its place in the queue, so a new value does not revive work that an abort gave up.
  return kind === 'revalue' && item.state === 'pending' ? { ...next, due: item.due } : next;
}

/** An item that has failed, or is owed an undo or a redo, goes back into the queue, unless it has no values to write. */
export function retried(item: Item, revision: number): Item | null {
  const isOwed = (item.state === 'done' || item.state === 'conflict') && (item.due !== null || owedFor(item) !== null);
  if ((item.state !== 'failed' && !isOwed) || (item.wanted && !item.goal)) return null;
  // A provider may answer an old key with the old refusal.
  return queued(item, revision, item.effect && { effect: nextRound(item.effect) });
}
