import { correctionForms } from '../messages/read-message.js';
import type { ChangeKind } from '../run/impact.js';
import type { StoredMessage } from '../run/message.js';
import type { Preview } from '../run/preview.js';
import { describeCorrection } from '../run/revision.js';
import type { Proposal, Run } from '../run/run.js';
import { totalOwed } from '../run/standing.js';
import { counted, number } from '../words.js';
import { headlineOf, isUndoing, listsOf, offer, offerAbort, restOf, troubles } from './account.js';
import { lastRemark, messageLines } from './message-lines.js';
import { breakdownLines } from './preview-report.js';
import { type Choice, type Outline, present } from './report.js';

export function pauseReport(run: Run, messages: readonly StoredMessage[], preview: Preview | null): Outline {
  const report = run.proposal ? proposalReport(run, run.proposal, messages) : waitingReport(run, messages, preview);
  if (lastRemark(messages) !== 'abort') return report;
  const isAbort = ({ command }: Choice): number => Number(command.type === 'abort');
  return { ...report, choices: report.choices.toSorted((a, b) => isAbort(b) - isAbort(a)) };
}

function waitingReport(run: Run, messages: readonly StoredMessage[], preview: Preview | null): Outline {
  const remark = lastRemark(messages);
  const asks =
    run.pausedFor === 'message' && (remark === null || remark === 'withdraw' || run.suggestions !== undefined);
  const said = messageLines(run, messages);
  const undo = run.owed.undo + run.counts.conflict > 0 ? 'Paused after the undo' : 'Undone, and paused';
  const when = { message: 'Paused', trial: 'Paused after the trial', undo }[run.pausedFor ?? 'message'];
  return {
    headline: `${headlineOf(run, when)}.${asks ? ' What should change?' : ''}`,
    facts: present(
      restOf(run),
      ...said,
      asks && !said.some((line) => line.endsWith(correctionForms)) && `To correct it, write ${correctionForms}.`,
      ...(asks && preview ? breakdownLines(preview).map((line) => `Selected by ${line}`) : []),
    ),
    lists: listsOf(run, 'done', 'pending', ...troubles),
    choices: [...offer(run, unchangedLabel(run), { type: 'resume', unchanged: true }), ...offerAbort(run)],
  };
}

function unchangedLabel(run: Run): string {
  if (!run.approved) return 'Go back to the preview as it was';
  if (run.remaining > 0 && isUndoing(run)) return 'Finish the undo';
  return run.remaining > 0 ? `Go on unchanged with the remaining ${number(run.remaining)}` : 'Leave it as it is';
}

const changeTitles: Record<ChangeKind, string> = {
  undo: 'To undo: done, and now excluded',
  redo: 'To redo: done with a value that is now wrong',
  drop: 'To drop: not written, and now excluded',
  add: 'To add',
  revalue: 'Still to write, now with the new values',
  keep: 'No longer to be undone or redone',
  fail: 'Would fail: their new values cannot be worked out',
};

function proposalReport(run: Run, proposal: Proposal, messages: readonly StoredMessage[]): Outline {
  const { tally, conflicts, corrections } = proposal;
  const hit = tally.undo + tally.redo;
  const kinds = (Object.keys(changeTitles) as ChangeKind[]).filter((kind) => tally[kind] > 0);
  // "Those" are the done ones. An item in another state may be hit too, such as one whose last correction failed.
  const { done, unchanged, conflict, unknown, failed } = run.counts;
  const onlyDone =
    hit <= done && run.live === done && unchanged + conflict + unknown + (run.effects ? failed : 0) === 0;
  const those = onlyDone && totalOwed(run.owed) === 0 ? `${number(hit)} of those` : counted(hit, 'item');
  const unwritten = tally.drop > 0 ? `leaves out ${counted(tally.drop, 'item')} not yet written` : 'hits none of those';
  const effect = hit > 0 ? `hits ${those}` : kinds.length > 0 ? unwritten : 'changes no item';
  return {
    headline: `${headlineOf(run, 'Paused')}. The correction ${effect}.`,
    facts: present(
      widening(proposal),
      restOf(run),
      ...messageLines(run, messages),
      `Correction: ${corrections.map(describeCorrection).join('; then ')}`,
      `Impact: undo ${number(tally.undo)}, redo ${number(tally.redo)}, drop ${number(tally.drop)}, add ${number(tally.add)}.`,
      conflicts &&
        `Someone else has changed ${counted(conflicts, 'of these rows', 'of these rows')} since; those are left alone.`,
      proposal.unchecked && 'The target could not be checked, so some of these may yet fail or be in conflict.',
      ...(proposal.warnings ?? []).map((warning) => `Warning: ${warning}`),
    ),
    lists: [
      ...kinds.map((change) => ({ title: changeTitles[change], total: tally[change], filter: { change } })),
      ...present(
        conflicts && {
          title: 'Changed by someone else since',
          total: conflicts,
          filter: { change: 'conflict' as const },
        },
      ),
    ],
    choices: proposalChoices(run, proposal),
  };
}

/** People write `where` to narrow a run, as they would in a search. */
function widening({ corrections, tally }: Proposal): string | false {
  const added = counted(tally.add, 'item');
  return (
    tally.add > 0 &&
    corrections.some(({ where }) => where !== undefined) &&
    `Warning: "where" replaces the run's filter, so this widens the run by ${added}. To narrow it, write "only" in its place.`
  );
}

function proposalChoices(run: Run, { tally, corrections, conflicts }: Proposal): Choice[] {
  const undoOnly = corrections.every(({ undo }) => undo);
  const those = (count: number): string => (count === 1 ? 'that one' : `those ${number(count)}`);
  const mend =
    tally.undo && tally.redo
      ? `Undo ${number(tally.undo)}, redo ${number(tally.redo)}`
      : (tally.undo && `Undo ${those(tally.undo)}`) || (tally.redo && `Redo ${those(tally.redo)}`);
  const except = conflicts > 0 ? `, except the ${number(conflicts)} changed by someone else` : '';
  const then = undoOnly ? '' : run.approved ? ' and go on' : ' and preview again';
  return [
    ...offer(run, `${mend || 'Accept the correction'}${except}${then}`, { type: 'accept' }),
    ...(mend && !undoOnly
      ? offer(run, 'Keep what is done, correct only the rest and go on', { type: 'accept', keepDone: true })
      : []),
    ...offer(run, `Set the correction aside. ${unchangedLabel(run)}`, { type: 'resume', unchanged: true }),
    ...offerAbort(run),
  ];
}
