import { randomUUID } from 'node:crypto';
import { HoldpointError, messageOf } from '../domain/errors.js';
import type { Correction } from '../domain/run/correction.js';
import { checkText, type Message, messageSchema } from '../domain/run/message.js';
import type { Run, Why } from '../domain/run/run.js';
import { isLedgerFull } from '../ledger/disk-reserve.js';
import type { Context } from './context.js';
import { checked } from './input.js';
import type { Driven } from './temporal/client.js';

export interface MessageOptions {
  /** A message with the id of an earlier one is not stored again. */
  messageId?: string;
  why?: Why;
  /** Called the moment that the message is stored, from which on at most one more record is written. */
  onStored?(): void;
  /** Leave Temporal untold, which saves loading its client. Sending the same `messageId` again then tells it. */
  storeOnly?: boolean;
}

const signalTimeoutMs = 1500;

/** Stores the message, which stops the run. The signal only hastens the answer, so its failure is no error. */
export async function interrupt(
  context: Context,
  runId: string,
  content: { text: string; correction?: Correction },
  { messageId = randomUUID(), why, onStored, storeOnly }: MessageOptions,
): Promise<Run> {
  const message = checked(messageSchema, { ...content, id: messageId, actor: context.actor, why });
  checkText(message.text);
  const run = await context.ledger.storeMessage(runId, message).catch(notStored);
  onStored?.();
  if (!storeOnly) await tellEngine(context, run, message);
  return run;
}

export function notStored(error: unknown): never {
  if (!isLedgerFull(error)) throw error;
  throw new HoldpointError('unreachable', `The message was not stored, so it stops nothing. ${messageOf(error)}`);
}

export async function tellEngine(context: Context, driven: Driven, message: Message): Promise<void> {
  try {
    if (context.engine.endpoint) await context.engine.interrupt(driven, message, signalTimeoutMs);
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    context.notify(`The message is stored and holds. ${error.message}`);
  }
}
