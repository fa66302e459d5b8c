import type { Command, Reply } from '../domain/run/command.js';
import { checkText, type Message } from '../domain/run/message.js';
import type { RunState } from '../domain/run/run.js';
import type { Next } from '../domain/run/step.js';
import type { Resources, Surroundings } from '../selection/attempt.js';
import { select } from '../selection/select.js';
import { applyItems } from './apply.js';
import { asActivity, asPrivateActivity, causeOf } from './as-activity.js';
import type { EffectSettings } from './effect-caller.js';
import { performItem } from './effects.js';
import { whileThereIsRoom } from './full-disk.js';
import { lookUpReceipts } from './receipts.js';
import { unlessCutShort } from './refused.js';
import { reviseItems } from './revise.js';
import { settleRun } from './settle.js';
import { blockRun, decideCommand, lookAtRun, openRun } from './steering.js';

/** What a workflow needs to know of the set-up. It comes from an activity, so a replay sees the same. */
export interface Settings {
  heartbeatTimeoutMs: number;
  retryIntervalMs: number;
  receiptWaitsMs: number[];
  /** Whether the namespace has our search attributes. Setting an unknown one would stall the workflow. */
  searchable: boolean;
  secondPerson: boolean;
}

export interface Activities {
  openRun(runId: string, execution: string): Promise<Settings>;
  lookAtRun(runId: string): Promise<Next>;
  selectItems(runId: string): Promise<Next>;
  applyItem(runId: string, position: number): Promise<Next>;
  applySlice(runId: string): Promise<Next>;
  performItem(runId: string, position: number): Promise<Next>;
  lookUpReceipts(runId: string): Promise<Next>;
  reviseItems(runId: string): Promise<Next>;
  settleRun(runId: string): Promise<Next>;
  blockRun(runId: string, state: RunState, cause: string): Promise<Next>;
  decideCommand(command: Command): Promise<Reply>;
  storeMessage(runId: string, message: Message): Promise<void>;
}

export function createActivities(
  resources: Resources,
  settings: () => Settings,
  wake: EffectSettings['wake'],
  stopping?: AbortSignal,
): Activities {
  const { ledger } = resources;
  const step = (runId: string, work: (around: Surroundings) => Promise<void>): Promise<Next> =>
    asPrivateActivity(
      ledger,
      async (breathe) => {
        await unlessCutShort(ledger, runId, work({ ...resources, breathe }));
        return lookAtRun(ledger, runId);
      },
      stopping,
    );
  const growing: typeof step = (runId, work) => step(runId, (around) => whileThereIsRoom(around, runId, work));
  return {
    openRun: (runId, execution) => asActivity(() => openRun(ledger, runId, execution).then(settings)),
    lookAtRun: (runId) => asActivity(() => lookAtRun(ledger, runId)),
    selectItems: (runId) => growing(runId, (around) => select(around, runId)),
    applyItem: (runId, position) => growing(runId, (around) => applyItems(around, runId, position)),
    applySlice: (runId) => growing(runId, (around) => applyItems(around, runId)),
    performItem: (runId, position) =>
      growing(runId, (around) => performItem(around, { ...settings(), wake }, runId, position)),
    lookUpReceipts: (runId) => growing(runId, (around) => lookUpReceipts(around, settings().receiptWaitsMs, runId)),
    reviseItems: (runId) => growing(runId, (around) => reviseItems(around, runId)),
    settleRun: (runId) => step(runId, (around) => settleRun(around, runId)),
    blockRun: (runId, state, cause) =>
      asActivity(async () => {
        await blockRun(ledger, runId, state, await causeOf(ledger, runId, cause));
        return lookAtRun(ledger, runId);
      }),
    decideCommand: (command) => asActivity(() => decideCommand(ledger, command, settings().secondPerson)),
    storeMessage: (runId, message) =>
      asActivity(async () => {
        checkText(message.text);
        await ledger.storeMessage(runId, message);
      }),
  };
}
