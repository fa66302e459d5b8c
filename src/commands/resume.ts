import { badInput } from '../domain/errors.js';
import type { Run } from '../domain/run/run.js';
import type { Context } from './context.js';
import { type DecisionOptions, readyForDecision, sendCommand } from './decide.js';
import { refuseIfUnseen } from './unseen.js';

export interface ResumeOptions extends DecisionOptions {
  /** Accept the open proposal. Needs its `digest`. */
  accept?: boolean;
  digest?: string;
  /** With `accept`: leave what is done as it is, and correct only the rest. */
  keepDone?: boolean;
  /** Set the open proposal aside. */
  unchanged?: boolean;
}

export async function resumeRun(context: Context, runId: string, options: ResumeOptions): Promise<Run> {
  const { accept, digest, keepDone, unchanged, commandId } = options;
  if (accept && unchanged) throw badInput('Either accept the proposal or go on unchanged, not both.');
  if (keepDone && !accept) throw badInput('Keeping what is done is a way to accept a proposal: add --accept.');
  if (accept && digest === undefined)
    throw badInput(`Accepting needs the digest that \`holdpoint status ${runId}\` shows.`);
  const run = await readyForDecision(context, runId);
  const seen = digest ?? run.digest ?? '';
  // An open proposal has a refusal of its own, and a repeated command gets its first answer.
  if (digest === undefined && run.state === 'paused' && (unchanged || !run.proposal)) {
    const reader = context.ledger.read(runId);
    const isRepeat = commandId !== undefined && (await reader.decisions(commandId)).length > 0;
    if (!isRepeat) refuseIfUnseen(`Run ${runId}`, context.actor, await reader.messages(run.answered), seen);
  }
  return sendCommand(
    context,
    accept ? { type: 'accept', runId, seen, keepDone } : { type: 'resume', runId, seen, unchanged },
    options,
  );
}
