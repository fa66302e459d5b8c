import {
  ApplicationFailure,
  CancellationScope,
  defineQuery,
  defineSignal,
  defineUpdate,
  log,
  rootCause,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { faultsOf } from '../domain/errors.js';
import type { Reply } from '../domain/run/command.js';
import { cancelNotice, interruptSchema, type Message } from '../domain/run/message.js';
import { ledgerMemo, names } from './messages.js';

const interruptSignal = defineSignal<[unknown]>(names.interrupt);
export const wakeSignal = defineSignal(names.wake);
const decideUpdate = defineUpdate<Reply, [unknown, unknown]>(names.decide);
const progressQuery = defineQuery<unknown>(names.progress);

export interface Inbox {
  /** The ledger may have changed since the workflow last looked. */
  woken: boolean;
  cancel: 'none' | 'storing' | 'stored';
}

type Parsed<T> = { success: true; data: T } | { success: false; error: Parameters<typeof faultsOf>[0] };

/** What differs between the handlers of a run and of a plan. */
export interface Handlers<Command> {
  commandSchema: { parse(input: unknown): Command; safeParse(input: unknown): Parsed<Command> };
  addressee(command: Command): string;
  decide(command: Command): Promise<Reply>;
  store(id: string, message: Message): Promise<void>;
  shown: { status: unknown; note(remark: string): void };
}

/** Each handler commits to the ledger, then wakes the workflow so that it looks at it again. */
export function setHandlers<Command>(
  id: string,
  opening: Promise<unknown>,
  handlers: Handlers<Command>,
  inbox: Inbox,
): void {
  const { shown, commandSchema } = handlers;
  const wake = (): void => {
    inbox.woken = true;
  };
  const ignore = (why: string): void => {
    log.warn(`An interrupt signal was ignored: ${why}`);
    shown.note(`An interrupt signal was ignored: ${why}. It takes {"text": "…"}.`);
  };
  const store = async (text: string): Promise<void> => {
    try {
      await CancellationScope.nonCancellable(() => handlers.store(id, { id: uuid4(), actor: 'Temporal', text }));
    } catch (error) {
      // A throw in a signal handler would fail the workflow.
      ignore(rootCause(error) ?? 'it could not be stored');
    }
    wake();
  };

  setHandler(progressQuery, () => shown.status);
  setHandler(wakeSignal, wake);
  setHandler(interruptSignal, async (input) => {
    const signal = interruptSchema.safeParse(input);
    if (!signal.success) ignore(faultsOf(signal.error));
    else if (signal.data.messageId === undefined) await store(signal.data.text);
    else wake();
  });
  setHandler(
    decideUpdate,
    async (input, _ledgerId) => {
      await opening;
      const reply = await CancellationScope.nonCancellable(() => handlers.decide(commandSchema.parse(input)));
      wake();
      return reply;
    },
    {
      validator(input, ledgerId) {
        const own = workflowInfo().memo?.[ledgerMemo];
        if (ledgerId && own && ledgerId !== own)
          throw ApplicationFailure.nonRetryable('The command is for another ledger.');
        const command = commandSchema.safeParse(input);
        if (!command.success) throw ApplicationFailure.nonRetryable(`Not a command. ${faultsOf(command.error)}`);
        if (handlers.addressee(command.data) !== id)
          throw ApplicationFailure.nonRetryable('The command names another run or plan.');
      },
    },
  );
  // Cutting a run off would leave its account open, so a cancel counts as a message like any other.
  CancellationScope.current().cancelRequested.catch(async () => {
    inbox.cancel = 'storing';
    await store(cancelNotice);
    inbox.cancel = 'stored';
  });
}
