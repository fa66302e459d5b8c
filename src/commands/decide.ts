import { randomUUID } from 'node:crypto';
import { HoldpointError } from '../domain/errors.js';
import { type Command, commandSchema, type ReadyCommand, type Reply } from '../domain/run/command.js';
import { decide } from '../domain/run/decide.js';
import { activeStates, type Run, runsThrough, type Why } from '../domain/run/run.js';
import type { Context } from './context.js';
import { checked } from './input.js';
import { lacksRoom, reviveIfCutOff, waitForRest } from './wait.js';

export interface DecisionOptions {
  /** A command with the id of an earlier one gets that one's answer, and does nothing. */
  commandId?: string;
  why?: Why;
}

/** Sends a command and returns the run after it. A refusal is thrown. */
export async function sendCommand(context: Context, ready: ReadyCommand, options: DecisionOptions = {}): Promise<Run> {
  const { commandId = randomUUID(), why = ready.why } = options;
  const command = checked(commandSchema, { ...ready, id: commandId, actor: context.actor, why });
  const reply = await replyTo(context, command);
  const run = await context.ledger.read(command.runId).load();
  if (reply.accepted) return command.type === 'abort' ? waitForRest(context, run.id) : run;
  // The block may be news to the sender. Its cause is not in the reply, which enters Temporal's history.
  throw new HoldpointError(
    reply.code,
    run.state === 'blocked' ? `${reply.message} Cause: ${run.cause}` : reply.message,
  );
}

export async function abortRun(
  context: Context,
  runId: string,
  options: DecisionOptions & { digest?: string },
): Promise<Run> {
  // A run that cannot be stopped can be aborted once it is blocked, and a terminated one is that when it is opened.
  if (runsThrough(await context.ledger.read(runId).load())) await readyForDecision(context, runId);
  return sendCommand(context, { type: 'abort', runId, seen: options.digest ?? null }, options);
}

async function replyTo(context: Context, command: Command): Promise<Reply> {
  const reader = context.ledger.read(command.runId);
  const run = await reader.load();
  const earlier = async (): Promise<Reply | null> => (await reader.decisions(command.id))[0]?.reply ?? null;
  // What is plainly not possible needs no engine to say so.
  const { reply } = decide(run, command);
  if (!reply.accepted) return (await earlier()) ?? reply;
  return askEngine(context, {
    id: run.id,
    earlier,
    send: () => context.engine.decide(run, command),
    lookCommand: `status ${run.id}`,
  });
}

interface Errand {
  /** Of the run or the plan. */
  id: string;
  /** The answer that the ledger has for the command. */
  earlier(): Promise<Reply | null>;
  send(): Promise<Reply>;
  lookCommand: string;
}

export async function askEngine({ engine }: Context, { id, earlier, send, lookCommand }: Errand): Promise<Reply> {
  const known = await earlier();
  if (known) return known;
  await engine.ensure();
  // The command must not reach another project's run of the same id.
  await engine.isOpen(id);
  try {
    const reply = await send();
    // Only the ledger has the full text of some refusals.
    return reply.accepted ? reply : ((await earlier()) ?? reply);
  } catch (error) {
    const arrived = await earlier();
    if (arrived) return arrived;
    if (!(error instanceof HoldpointError)) throw error;
    const advice = `Is a worker running? The command may still take effect: see \`holdpoint ${lookCommand}\`.`;
    throw new HoldpointError(error.code, `${error.message} ${advice}`, { cause: error });
  }
}

/** The run once it has taken in its messages, or a termination, so that a decision has something to answer. */
export async function readyForDecision(context: Context, runId: string): Promise<Run> {
  const run = await context.ledger.read(runId).load();
  if (!activeStates.includes(run.state)) return run;
  await context.engine.ensure();
  const cutOff = await reviveIfCutOff(context, run);
  const isStopping = cutOff || run.state === 'pausing' || (await lacksRoom(context, runId));
  return isStopping ? waitForRest(context, runId) : run;
}
