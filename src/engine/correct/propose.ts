import type { Attempt } from '../../actions/attempt.js';
import { loadRules } from '../../actions/index.js';
import { Unselectable } from '../../domain/errors.js';
import { revise } from '../../domain/run/revision.js';
import { pauseForMessages } from '../../domain/run/transitions.js';
import { Draft } from './draft.js';
import { MessageReader } from './read-messages.js';
import { selectionOf } from './selection.js';
import { suggest } from './suggest.js';

/** Reads a pausing run's messages and pauses it, with a proposal if they hold a correction. It never acts on them. */
export async function propose(attempt: Attempt): Promise<void> {
  const through = attempt.run.messages;
  const definition = await attempt.reader.definition();
  const selection = await selectionOf(attempt, definition);
  const messages = (await attempt.reader.messages(attempt.run.answered)).filter(({ number }) => number <= through);
  const reader = new MessageReader(attempt, definition, selection);
  await reader.read(messages);
  while (await attempt.change((tx) => tx.dropOldChanges(attempt.fence, 5000)));

  const { open, corrections } = reader;
  const latest = open.findLast(({ correction }) => correction);
  try {
    const revision = revise(await attempt.reader.revision(), corrections);
    const rules = latest && (await loadRules(attempt.context, definition, revision, attempt.run));
    const draft = rules && (await new Draft(attempt, definition, rules, corrections).workOut());
    const suggestions = await suggest(reader, selection, messages.at(-1), draft?.proposal);
    await attempt.change((tx) => {
      // A later message or an abort leaves the run pausing, and the next attempt takes it in.
      if (tx.run.messages !== through || tx.run.stopAs) return;
      tx.run = { ...pauseForMessages(tx.run, draft?.proposal ?? null, draft?.content ?? ''), suggestions };
    });
  } catch (error) {
    if (!(error instanceof Unselectable)) throw error;
    // Only a correction that widens can run into the data or a limit. The next attempt goes on without it.
    const culprit = open.findLast(({ correction }) => correction?.where ?? correction?.include) ?? latest;
    if (culprit) await attempt.change((tx) => tx.markUnclear(culprit.message.number, error.message));
  }
}
