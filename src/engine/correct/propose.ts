import type { Attempt } from '../../actions/attempt.js';
import { loadRules } from '../../actions/index.js';
import { Unselectable } from '../../domain/errors.js';
import { revise } from '../../domain/run/revision.js';
import { pauseForMessages } from '../../domain/run/transitions.js';
import { Draft } from './draft.js';
import { readMessages } from './read-messages.js';

/** Reads a pausing run's messages and pauses it, with a proposal if they hold a correction. It never acts on them. */
export async function propose(attempt: Attempt): Promise<void> {
  const through = attempt.run.messages;
  const definition = await attempt.reader.definition();
  const understood = await readMessages(attempt, definition, through);
  while (await attempt.change((tx) => tx.dropOldChanges(attempt.fence, 5000)));

  const latest = understood.at(-1);
  const corrections = understood.map(({ correction }) => correction);
  try {
    const revision = revise(await attempt.reader.revision(), corrections);
    const rules = latest && (await loadRules(attempt.context, definition, revision, attempt.run));
    const draft = rules && (await new Draft(attempt, definition, rules, corrections).workOut());
    await attempt.change((tx) => {
      // A later message or an abort leaves the run pausing, and the next attempt takes it in.
      if (tx.run.messages !== through || tx.run.stopAs) return;
      tx.run = pauseForMessages(tx.run, draft?.proposal ?? null, draft?.content ?? '');
    });
  } catch (error) {
    if (!(error instanceof Unselectable)) throw error;
    // Only a correction that widens can run into the data or a limit. The next attempt goes on without it.
    const culprit = understood.findLast(({ correction }) => correction.where ?? correction.include) ?? latest;
    if (culprit) await attempt.change((tx) => tx.markUnclear(culprit.number, error.message));
  }
}
