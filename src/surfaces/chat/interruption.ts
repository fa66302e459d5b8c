import type { PlanView, RunView, Subject } from '../../client.js';
import { isBadInput } from '../../domain/errors.js';
import { demandRole, type Exchange } from './exchange.js';

export interface Interruption {
  view: RunView | PlanView;
  /** Why only a pause was stored in place of the text. */
  problem: string | null;
  /** Only hastens the report: the stored message has already closed the gate. */
  tellEngine(): Promise<unknown>;
}

export const pauseText = 'pause';

/** Needs only the ledger. `messageId` makes a repeat harmless. */
export async function interrupt(
  exchange: Exchange,
  { kind, id }: Subject,
  text: string,
  messageId: string = exchange.key,
): Promise<Interruption> {
  demandRole(exchange, 'propose');
  const speaker = kind === 'run' ? exchange.client : exchange.client.plan;
  const store = async (said: string, problem: string | null): Promise<Interruption> => ({
    view: await speaker.say(id, said, { messageId, storeOnly: true }),
    problem,
    tellEngine: () => speaker.say(id, said, { messageId }),
  });
  // A message that is too long to keep still means "stop".
  return store(text, null).catch((error) =>
    isBadInput(error) ? store(pauseText, error.message) : Promise.reject(error),
  );
}
