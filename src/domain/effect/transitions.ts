import type { Item, Move } from '../run/item.js';
import { type Run, withEffectSummary } from '../run/run.js';
import { afterAttempt, pauseOrEnd, proceed, stopAs } from '../run/transitions.js';
import { effectOf, roundOf } from './attempts.js';

/** This many unknown items in a row look like a fault of the provider. Each may cost a person a decision. */
export const unknownStreakLimit = 5;

const mostRemarks = 20;

/** What the end of an item's attempt means for its run. */
export function afterEffect(run: Run, move: Move): Run {
  const { state, due } = move.to;
  const happened = move.entry.event === 'done' || move.entry.event === 'undone';
  // An item is `done` too while its undo is put off, and `pending` between the halves of a redo.
  if (happened)
    return withEffectSummary(afterAttempt(run, { ...move, to: { ...move.to, state: 'done' } }), { unknownStreak: 0 });
  const next = state === 'failed' ? afterAttempt(run, move) : run;
  if (state !== 'unknown' || due !== null) return next;
  // An item that was unknown before a resume is no new fault. If it counted, five would block each resume anew.
  const isNewFault = effectOf(move.to).tries > 0;
  return withEffectSummary(next, { unknownStreak: (run.effects?.unknownStreak ?? 0) + Number(isNewFault), lookUps: 0 });
}

/** The calls that one worker left open are one fault, however many there were, and no sign against the provider. */
export function afterAbandoning(run: Run, moves: readonly Move[]): Run {
  const next = moves.reduce(afterEffect, run);
  const unknownStreak = Math.min(next.effects?.unknownStreak ?? 0, (run.effects?.unknownStreak ?? 0) + 1);
  return withEffectSummary(next, { unknownStreak });
}

export function hasUnknownStreak(run: Run): boolean {
  return (run.effects?.unknownStreak ?? 0) >= unknownStreakLimit;
}

/** The run after one look for all its receipts. `waitsMs` are the pauses between looks. */
export function afterLookUp(run: Run, found: number, waitsMs: readonly number[], now: number): Run {
  const looks = run.effects?.lookUps ?? 0;
  const wait = run.counts.unknown > 0 ? waitsMs[looks] : undefined;
  const next = withEffectSummary(run, {
    lookUps: wait === undefined ? null : looks + 1,
    ...(found > 0 && { unknownStreak: 0 }),
  });
  if (next.remaining > 0 && !hasUnknownStreak(next)) return next;
  if (wait !== undefined) return { ...next, notBefore: now + wait };
  if (next.remaining === 0) return next;
  return stopAs(next, 'blocked', `${unknownStreakLimit} items in a row got no answer, so the provider may be failing.`);
}

/** Notes an attempt that may still land although its item is settled or will be tried again. */
export function withOpenAttemptsNoted(run: Run, item: Item): Run {
  const open = effectOf(item).unanswered.filter(({ returned }) => !returned);
  if (open.length === 0) return run;
  const attempts = open.map(({ attempt }) => attempt).join(', ');
  return remarked(run, item, `attempt ${attempts} has not returned. If its worker is only frozen, it can still land.`);
}

/** The run after an attempt has returned that it had stopped waiting for. */
export function afterLateAnswer(run: Run, { from, to, entry }: Move): Run {
  const twice = secondCopyIn(run, { from, to, entry });
  const result =
    { done: `it happened.${twice}`, undone: `it was undone.${twice}`, no_answer: 'it got no answer.' }[entry.event] ??
    'it did nothing.';
  const isSecondCopy = twice !== '' && (entry.event === 'done' || entry.event === 'undone');
  const noted = remarked(run, to, `attempt ${entry.attempt} returned late: ${result}`, isSecondCopy);
  // A question about the item, or an account of it, is out of date now.
  const isWaiting = run.state === 'needs_decision' && from.state !== to.state;
  if (!isWaiting) return noted;
  return noted.remaining > 0 ? proceed(noted) : pauseOrEnd(noted);
}

/** What a late receipt adds to one that is on record already, if it is of another copy. */
function secondCopyIn(run: Run, { from, entry }: Move): string {
  const { provenRound, receipt, began } = effectOf(from);
  if (provenRound === undefined) return '';
  if (provenRound !== roundOf(from, entry.attempt)) return ' It was also repeated, so it has happened twice.';
  // A provider that still knew the key would have answered with the same id.
  const isKeyed = began?.replay.class === 'keyed' || run.effects?.replay === 'keyed';
  if (!isKeyed || !entry.ref || !receipt?.ref || entry.ref === receipt.ref) return '';
  return ` The provider calls it ${entry.ref}, not ${receipt.ref}, so it may have forgotten the key and done it twice.`;
}

/** An item's latest remark replaces its earlier ones, but one about a second copy is the last to go. */
function remarked(run: Run, { key }: Item, text: string, isSecondCopy = false): Run {
  const kept = (run.effects?.remarks ?? []).filter((remark) => remark.key !== key || remark.isSecondCopy);
  const remarks = [...kept, { key, text, ...(isSecondCopy && { isSecondCopy }) }];
  remarks.sort((a, b) => Number(a.isSecondCopy ?? false) - Number(b.isSecondCopy ?? false));
  return withEffectSummary(run, { remarks: remarks.slice(-mostRemarks) });
}
