import { remarkIn } from '../../domain/messages/remarks.js';
import type { Selection } from '../../domain/messages/selection.js';
import { guess, hasLead } from '../../domain/messages/suggest/guess.js';
import { counted, type Option } from '../../domain/messages/suggest/options.js';
import { inOtherSpelling, optionFor, understand } from '../../domain/messages/understand.js';
import type { StoredMessage } from '../../domain/run/message.js';
import type { Proposal, Run } from '../../domain/run/run.js';
import type { MessageReader, OpenMessage } from './read-messages.js';

/** What the latest open message may have meant. `last` is the run's very last message. */
export async function suggest(
  reader: MessageReader,
  selection: Selection,
  last: StoredMessage | undefined,
  proposal: Proposal | undefined,
): Promise<Run['suggestions']> {
  const remark = last && remarkIn(last.text);
  let subject = reader.open.at(-1);
  // After "go on" or "abort", that choice comes first.
  if (!subject || remark === 'go_on' || remark === 'abort') return undefined;
  let options = subject.correction
    ? await besideProposal(subject, selection, proposal)
    : await inPlaceOfProposal(subject, reader, selection);
  // A sentence may be followed by a mere "please".
  const before = reader.open.at(-2);
  if (!subject.correction && !hasLead(options) && before && !before.correction) {
    const earlier = await inPlaceOfProposal(before, reader, selection);
    if (hasLead(earlier)) [subject, options] = [before, earlier];
  }
  const list = await counted(options, selection);
  return list.length > 0 ? { message: subject.message.number, list } : undefined;
}

async function besideProposal(
  { correction, understanding }: OpenMessage,
  selection: Selection,
  proposal: Proposal | undefined,
): Promise<Option[]> {
  if (!correction) return [];
  const spelling = understanding ? null : await inOtherSpelling(correction, selection);
  const widens = correction.where !== undefined && !correction.set && (proposal?.tally.add ?? 0) > 0;
  const texts = [spelling?.text, widens && `only ${correction.where}`];
  return [...(understanding?.options ?? []), ...texts.flatMap((text) => (text ? optionFor(text) : []))];
}

async function inPlaceOfProposal(
  { message, writers, understanding }: OpenMessage,
  reader: MessageReader,
  selection: Selection,
): Promise<Option[]> {
  const open = reader.lastBy(writers)?.correction ?? undefined;
  const reading = understanding ?? (message.correction ? null : await understand(message.text, selection, open));
  // An exact correction that the run cannot take needs its reason, not a guess.
  if (reading?.kind !== 'unclear') return [];
  return reading.options ?? guess(message.text, selection, open);
}
