// The loop that a run's workflow and a plan's have in common. The ledger holds every fact, so it keeps almost nothing.
import { allHandlersFinished, CancellationScope, condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { Settings } from '../activities/index.js';
import type { Subject } from '../domain/subscription.js';
import { DeliveryNotifier } from './delivery-notifier.js';
import { type Handlers, type Inbox, setHandlers } from './handlers.js';
import type { Shown, ShownStatus } from './shown-status.js';

/** Keeps a replay after a worker's death short. */
const historyLimit = 1500;

/** What differs between a run and a plan. `Next` is the ledger's word on what to do next. */
export interface Driver<Next extends Shown, Command> extends Handlers<Command> {
  kind: Subject['kind'];
  shown: Pick<ShownStatus<Next>, 'status' | 'show' | 'note'>;
  open(id: string, execution: string): Promise<Settings>;
  look(id: string): Promise<Next>;
  /** Tells related workflows of a change. Undefined if there is nothing to wait for. */
  signalOthers(next: Next): Promise<unknown> | undefined;
  /** `end` and `wait` mean that there is no work. */
  workOf(next: Next): string;
  work(id: string, next: Next, settings: Settings, isWoken: () => boolean): Promise<Next>;
}

/** Drives the run or plan whose id is the workflow's. */
export async function drive<Next extends Shown & { event?: number }, Command>(
  driver: Driver<Next, Command>,
): Promise<Next['status']> {
  const { workflowId: id, firstExecutionRunId } = workflowInfo();
  const inbox: Inbox = { woken: false, cancel: 'none' };
  const isWoken = (): boolean => inbox.woken;
  const look = (): Promise<Next> => {
    inbox.woken = false;
    return driver.look(id);
  };

  async function loop(settings: Settings): Promise<Next['status']> {
    const notifier = new DeliveryNotifier({ kind: driver.kind, id });
    for (let next = await look(); ; ) {
      driver.shown.show(next, settings.searchable);
      notifier.announce(next.event);
      const signalling = driver.signalOthers(next);
      if (signalling) await signalling;
      const work = driver.workOf(next);
      await condition(() => allHandlersFinished() && inbox.cancel !== 'storing' && (work !== 'end' || notifier.isDone));
      const { continueAsNewSuggested, historyLength } = workflowInfo();
      // Temporal delivers only one cancel to an execution, so the next one needs a new execution.
      if (continueAsNewSuggested || historyLength > historyLimit || inbox.cancel === 'stored') {
        return continueAsNew(next.status);
      }

      if (inbox.woken) next = await look();
      else if (work === 'end') return next.status;
      else if (work === 'wait') await condition(isWoken);
      else next = await driver.work(id, next, settings, isWoken);
    }
  }

  const opening = CancellationScope.nonCancellable(() => driver.open(id, firstExecutionRunId));
  setHandlers(id, opening, driver, inbox);
  return CancellationScope.nonCancellable(async () => loop(await opening));
}
