import { aQuestion, notCertain } from '../messages/read-message.js';
import { isQuestion, type Remark, remarkIn } from '../messages/remarks.js';
import { barePause, type Fate, type StoredMessage } from '../run/message.js';
import { describeCorrection } from '../run/revision.js';
import type { Run } from '../run/run.js';
import { number, shorten } from '../words.js';
import { progressText } from './account.js';
import { present } from './report.js';

const fates: Record<Fate, string> = {
  withdrawn: 'That is withdrawn.',
  replaced: 'A later correction has replaced that.',
  answered: '',
};

const confirmations: Record<Remark, string> = {
  go_on: 'A message alone starts nothing: confirm it with the first choice.',
  abort: 'A message alone ends nothing: confirm it with the first choice.',
  withdraw: '',
  progress: '',
};

/** Quotes the messages, each with what became of it. A remark gives way to its writer's next message. */
export function messageLines(run: Run, messages: readonly StoredMessage[]): string[] {
  return messages.flatMap((message, index) => {
    const { actor, text, correction, unclear, answers } = message;
    const later = messages.slice(index + 1);
    if (correction && !unclear) return [];
    if (barePause.test(text)) return `${actor} asked for a pause.`;
    if (remarkIn(text) && later.some((next) => next.actor === actor)) return [];
    const quote = `${actor} ${answers ? 'picked' : 'wrote'}: "${shorten(text, 300)}"`;
    return present(quote, outcomeOf(run, message, later)).join(' ');
  });
}

function outcomeOf(run: Run, message: StoredMessage, later: readonly StoredMessage[]): string | false {
  const { text, unclear, reading, fate } = message;
  if (fate) return fates[fate];
  if (!unclear) return reading !== undefined && `The model read that as: ${describeCorrection(reading)}`;
  const remark = remarkIn(text);
  if (remark === 'progress' || (isQuestion(text) && unclear === aQuestion)) {
    return `So far: ${progressText(run)}, and ${number(run.remaining)} to go. Any message pauses a run, also a question.`;
  }
  if (remark) return later.length === 0 && run.state === 'paused' && confirmations[remark];
  if (unclear === notCertain && run.suggestions?.message === message.number) return 'Not understood for certain.';
  return later.some((next) => next.unclear === unclear) ? 'Not understood.' : `Not understood: ${unclear}`;
}

/** What the last message asks of the run as a whole, if that is all it does. */
export function lastRemark(messages: readonly { text: string }[]): Remark | null {
  return remarkIn(messages.at(-1)?.text ?? '');
}
