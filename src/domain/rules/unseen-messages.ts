import { HoldpointError } from '../errors.js';
import { cancelNotice, type Message, terminationNotice } from '../run/message.js';
import { shorten } from '../words.js';
import { isAmong } from './second-person.js';

/** A resume without a digest shows no sign of having seen anything, so it may answer only its sender's own messages. */
export function refuseIfUnseen(subject: string, actor: string, messages: readonly Message[], digest: string): void {
  const unseen = messages.find(
    (message) => !isAmong(actor, [message.actor]) && ![cancelNotice, terminationNotice].includes(message.text),
  );
  if (!unseen) return;
  throw new HoldpointError(
    'refused',
    `${subject} is paused by a message from ${unseen.actor}: ${JSON.stringify(shorten(unseen.text, 200))}. To go on, read its report and resume with --digest ${digest}. Nothing was changed.`,
  );
}
