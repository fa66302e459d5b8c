import { z } from 'zod';
import { badInput, HoldpointError } from '../errors.js';
import { limits } from '../limits.js';
import { refuseIfPruned } from '../pruning.js';
import { number } from '../words.js';
import { correctionSchema } from './correction.js';
import { isReversible, isUninterruptible, onlyReads, type Run, whySchema, withEffectSummary } from './run.js';
import { enter, stopAs } from './transitions.js';

export const messageSchema = z.object({
  /** A message that arrives twice is stored once. */
  id: z.string().min(1).max(200),
  actor: z.string(),
  text: z.string(),
  /** Given by `amend` and `undo`, which need no reading. */
  correction: correctionSchema.optional(),
  why: whySchema.optional(),
  /** The digest of the question that it answers, such as the one whose suggestion it picks. */
  seen: z.string().optional(),
});

export type Message = z.infer<typeof messageSchema>;

/** The `interrupt` signal. A `messageId` says that its sender has stored the message already. */
export const interruptSchema = z.object({
  text: z.string().regex(/\S/, 'it is empty'),
  messageId: z.string().optional(),
});

/** What a later message has made of it: taken it back, taken its place, or picked one of its suggestions. */
const fateSchema = z.enum(['withdrawn', 'replaced', 'answered']);
export type Fate = z.infer<typeof fateSchema>;

/** A message as the ledger has it. */
export const keptMessageSchema = messageSchema.extend({
  /** The correction that the model has made of its text. */
  reading: correctionSchema.optional(),
  /** The number of the message whose suggestion it picks. */
  answers: z.int().optional(),
  /** The correction that it gives, kept so that it is read only once. */
  meaning: correctionSchema.optional(),
  fate: fateSchema.optional(),
});
export type KeptMessage = z.infer<typeof keptMessageSchema>;

/** The number of the message for which the run suggests this very text. */
export function answeredBy({ suggestions }: Run, text: string): number | undefined {
  return suggestions?.list.some((one) => one.text === text.trim()) ? suggestions.message : undefined;
}

/** Asks for a stop and nothing else, so there is nothing to misunderstand. */
export const barePause = /^\s*(pause|stop|wait|hold on)[.!\s]*$/i;

export interface StoredMessage extends KeptMessage {
  number: number;
  at: string;
  /** Why it gives no correction. Each of the others gives one. */
  unclear: string | null;
}

export function checkText(text: string): void {
  if (text.trim() === '') throw badInput('The message is empty. Nothing was changed.');
  if (new TextEncoder().encode(text).length > limits.messageBytes) {
    throw badInput(`A message may have ${number(limits.messageBytes)} bytes at most. Nothing was changed.`);
  }
}

export function refuseIfStale(subject: string, { seen }: Message, digest: string | null): void {
  if (seen === undefined || seen === digest) return;
  throw new HoldpointError('stale', `${subject} has moved on since; look at its status again. Nothing was changed.`);
}

/** The run once it has the message. Storing this is what closes the gate. */
export function receive(run: Run, message: Message): Run {
  const refuse = (because: string): HoldpointError => new HoldpointError('refused', `Run ${run.id} ${because}.`);
  refuseIfPruned(run, 'takes no message, correction or undo');
  refuseIfStale(`Run ${run.id}`, message, run.digest);
  if (run.isQuery) throw refuse(`only reads, for the plan ${run.plan}, so there is nothing to correct`);
  if (message.correction?.undo && onlyReads(run)) throw refuse('only reads, so there is nothing to undo');
  if (run.state === 'failed' || (run.state === 'aborted' && !run.approved)) {
    throw refuse('ended before its first write, so there is nothing to correct. Start a new run');
  }
  if (message.correction && (isUninterruptible(run) || (message.correction.undo && !isReversible(run)))) {
    throw refuse('is irreversible: it cannot be undone, nor corrected once approved. Nothing was changed');
  }
  if (isUninterruptible(run)) {
    // The report answers it. It closes no gate, because a half-sent list is worse than a whole one.
    const messages = run.messages + 1;
    const heard = (run.effects?.heard ?? 0) + 1;
    return withEffectSummary({ ...run, messages, answered: messages, why: message.why ?? run.why }, { heard });
  }
  if (message.correction?.undo && !run.approved) {
    throw refuse('has written nothing, so there is nothing to undo');
  }
  const next = { ...run, messages: run.messages + 1, why: message.why ?? run.why };
  // The message is read once the selection is complete, or the abort is through.
  if (run.stopAs === 'aborted') return stopAs(next, 'aborted');
  return run.selecting ? next : enter(next, 'pausing');
}

// Messages that Holdpoint stores in Temporal's name. No person wrote them.
export const cancelNotice = 'The workflow was cancelled in Temporal.';
export const terminationNotice = "The plan's workflow was terminated in Temporal.";
