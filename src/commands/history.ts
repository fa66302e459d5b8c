import type { ReadyCommand } from '../domain/run/command.js';
import type { Ledger } from '../ledger/ledger.js';

/** Who did what to a run. */
export interface History {
  author: string;
  messages: { id: string; at: string; actor: string; text: string }[];
  /** `refusal` is why the engine did not carry one out. */
  decisions: { id: string; at: string; actor: string; command: ReadyCommand; refusal: string | null }[];
}

export async function readHistory(ledger: Ledger, runId: string): Promise<History> {
  const reader = ledger.read(runId);
  return {
    author: (await reader.definition()).author,
    messages: (await reader.messages()).map(({ id, at, actor, text }) => ({ id, at, actor, text })),
    decisions: (await reader.decisions()).map(({ command: { id, actor, ...command }, reply, at }) => ({
      id,
      at,
      actor,
      command,
      refusal: reply.accepted ? null : reply.message,
    })),
  };
}
