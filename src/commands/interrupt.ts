import { randomUUID } from 'node:crypto';
import { HoldpointError, messageOf } from '../domain/errors.js';
import type { Correction } from '../domain/run/correction.js';
import { checkText, type Message, messageSchema } from '../domain/run/message.js';
import type { Run, Why } from '../domain/run/run.js';
import { statusOfSnapshot } from '../engine/views.js';
import { isLedgerFull } from '../ledger/disk-reserve.js';
import type { PlanSnapshot } from '../ledger/plan-transaction.js';
import { type Context, checked } from './context.js';
import type { RunOrPlan } from './temporal/client.js';

export interface MessageOptions {
  /** A message with the id of an earlier one is not stored again. */
  messageId?: string;
  why?: Why;
  /** Refuse the message unless this is the digest that is awaited. It binds a picked suggestion to what was shown. */
  digest?: string;
  /** Called the moment that the message is stored, from which on at most one more record is written. */
  onStored?(): void;
  /** Leave Temporal untold, which saves loading its client. Sending the same `messageId` again then tells it. */
  storeOnly?: boolean;
}

export interface PlanMessageOptions extends MessageOptions {
  /** The step whose run the message corrects. Default: the one at work, or the last that can be corrected. */
  step?: string;
}

const signalTimeoutMs = 1500;

/** Stores the message, which stops the run. The signal only hastens the answer, so its failure is no error. */
export async function interrupt(
  context: Context,
  runId: string,
  content: { text: string; correction?: Correction },
  options: MessageOptions,
): Promise<Run> {
  const message = messageFrom(context, content, options);
  const run = await context.ledger.storeMessage(runId, message).catch(notStored);
  options.onStored?.();
  if (!options.storeOnly) await signalWorkflow(context, run, message);
  return run;
}

/** The same for a plan and its running step. */
export async function interruptPlan(
  context: Context,
  planId: string,
  text: string,
  options: PlanMessageOptions,
): Promise<PlanSnapshot> {
  const { plans } = context.ledger;
  const message = messageFrom(context, { text }, options);
  await plans.change(planId, (tx) => tx.receive(message, options.step)).catch(notStored);
  options.onStored?.();
  const snapshot = await plans.load(planId);
  if (!options.storeOnly) await signalWorkflow(context, { plan: statusOfSnapshot(snapshot) }, message);
  return snapshot;
}

function messageFrom({ actor }: Context, content: object, options: MessageOptions): Message {
  const { messageId = randomUUID(), why, digest: seen } = options;
  const message = checked(messageSchema, { ...content, id: messageId, actor, why, seen });
  checkText(message.text);
  return message;
}

function notStored(error: unknown): never {
  if (!isLedgerFull(error)) throw error;
  throw new HoldpointError('unreachable', `The message was not stored, so it stops nothing. ${messageOf(error)}`);
}

async function signalWorkflow(context: Context, driven: RunOrPlan, message: Message): Promise<void> {
  try {
    if (context.temporal.endpoint) await context.temporal.interrupt(driven, message, signalTimeoutMs);
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    context.notify(`The message is stored and holds. ${error.message}`);
  }
}
