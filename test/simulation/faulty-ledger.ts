import type { RateLimits } from '../../src/domain/rate-limit.js';
import type { Definition } from '../../src/domain/run/definition.js';
import type { Run } from '../../src/domain/run/run.js';
import type { Ledger } from '../../src/ledger/ledger.js';
import type { RunTransaction } from '../../src/ledger/transaction.js';
import { Injected, type World } from './world.js';

/** The real ledger, with a point before each transaction and each read of something that changes. */
export function faultyLedger(world: World, ledger: Ledger, committed: (run: Run) => Promise<void>): Ledger {
  const { scheduler } = world;
  const mayFail = (fault: string): void => {
    if (scheduler.current.kind !== 'worker' || !world.strikes(fault, 0.01)) return;
    world.log(`${scheduler.current.name}: ${fault}`);
    throw new Injected(fault);
  };
  const withPoints = <T extends object>(subject: T, methods: (keyof T)[]): T => {
    for (const method of methods) {
      const call = (subject[method] as (...args: unknown[]) => unknown).bind(subject);
      Object.assign(subject, { [method]: (...args: unknown[]) => scheduler.point('read').then(() => call(...args)) });
    }
    return subject;
  };

  const faulty: Ledger = withPoints(Object.create(ledger), ['openIntentOn']);
  const ask: RateLimits['ask'] = async (limit, asker, cost) => {
    if (limit.intervalMs > 0) await scheduler.point('ledger');
    mayFail('ledger down');
    const turn = await ledger.rateLimits.ask(limit, asker, cost);
    if (limit.intervalMs === 0 && turn.at > scheduler.now) world.count("held back by another's rate limit");
    else if (!turn.granted) world.count('queued for a turn');
    return turn;
  };
  Object.assign(faulty, { rateLimits: { ...ledger.rateLimits, ask } });
  const definitions = new Map<string, Definition>();
  faulty.read = (runId) => {
    const reader = withPoints(ledger.read(runId), ['load', 'revision', 'messages']);
    withPoints(reader.items, ['page', 'due', 'dueAfter', 'at', 'withKeys']);
    // A definition never changes, and is dear to parse.
    const definition = reader.definition.bind(reader);
    reader.definition = async () => {
      const known = definitions.get(runId) ?? (await definition());
      definitions.set(runId, known);
      return known;
    };
    return reader;
  };
  faulty.change = async (runId, work) => {
    await scheduler.point(scheduler.current.transactions.shift() ?? scheduler.current.usualTransaction);
    mayFail('ledger down');
    let transaction: RunTransaction | undefined;
    const result = await ledger.change(runId, (tx) => {
      transaction = tx;
      return work(tx);
    });
    if (transaction) await committed(transaction.run).catch((error) => world.threw(error));
    mayFail('ledger commit unanswered');
    return result;
  };
  faulty.advance = async (change) => {
    await scheduler.point('ledger');
    mayFail('ledger down');
    const isCommitted = await ledger.advance(change);
    if (isCommitted) await committed(change.to).catch((error) => world.threw(error));
    mayFail('ledger commit unanswered');
    return isCommitted;
  };
  return faulty;
}
