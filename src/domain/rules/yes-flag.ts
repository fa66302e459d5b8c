// What `--yes` may approve without a person having seen it.

import type { StoredMessage } from '../run/message.js';
import type { Proposal, Run } from '../run/run.js';

/** Why `run --yes` must leave the preview to a person, or null if it may approve it. */
export function objectionToYes({ policy }: Pick<Run, 'policy'>): string | null {
  return policy === 'confirm_then_run' ? 'This run cannot be undone, so --yes does not approve it.' : null;
}

/** The same for `undo --yes`, which may accept only the proposal that its own message has made. */
export function objectionToYesOnUndo(
  { corrections }: Proposal,
  latest: StoredMessage | undefined,
  own: { messageId: string; where: string | undefined },
): string | null {
  const isLatest = latest?.id === own.messageId && latest.unclear === null;
  // A whole undo overrides every correction before it. Any other must stand alone.
  const standsAlone = own.where === undefined || corrections.length === 1;
  return isLatest && standsAlone ? null : 'The proposal holds other messages too, so it was not accepted unseen.';
}
