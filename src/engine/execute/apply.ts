import { batchSizeOf, concurrencyOf, stopBoundOf } from '../../domain/rules/stop-bound.js';
import type { Definition } from '../../domain/run/definition.js';
import type { Item } from '../../domain/run/item.js';
import { longestWaitInActivityMs, paced } from '../../domain/run/pace.js';
import type { Run } from '../../domain/run/run.js';
import { runnableFrom } from '../../domain/run/transitions.js';
import { batchLength } from '../../domain/run/write-order.js';
import { Attempt, type EngineContext } from '../attempt.js';
import { FilterCheck } from '../select/filter-check.js';
import { compileRules, targetOf } from '../select/rules.js';
import { settleOpenWrites, waitForTarget } from './open-writes.js';
import { Pool } from './pool.js';
import { Refused } from './refused.js';
import { RowWriter } from './row-writer.js';
import { Throttle } from './throttle.js';

/** Does the item at `position` if it is still the next one, or without a position as many as fit in a slice. */
export async function applyItems(context: EngineContext, runId: string, position?: number): Promise<void> {
  const attempt = await Attempt.begin(context, runId, ['running']);
  await waitForTarget(attempt);
  if (attempt.run.counts.started > 0) await settleOpenWrites(context, runId);
  const definition = await attempt.reader.definition();
  const writer = await openWriter(attempt, definition);
  const width = Math.min(writer.mostAtOnce, concurrencyOf(attempt.run));
  const pool = new Pool(width, context.ledger.clock);
  try {
    await dispatch(attempt, writer, pool, new DueItems(attempt, position), Throttle.of(attempt, definition));
  } finally {
    await pool
      .drain()
      .finally(() => writer.flush())
      .catch((error: unknown) =>
        width > 1 && pool.failures.some(isDeadlock) ? giveUpConcurrency(attempt) : Promise.reject(error),
      );
  }
}

const isDeadlock = (error: unknown): boolean => error instanceof Refused && error.isDeadlock;

/** Items that share rows, as through a trigger, would deadlock each other again and again. */
function giveUpConcurrency(attempt: Attempt): Promise<void> {
  return attempt.record((tx) => {
    tx.run = { ...tx.run, oneAtATime: true };
  });
}

async function dispatch(
  attempt: Attempt,
  writer: RowWriter,
  pool: Pool,
  due: DueItems,
  throttle: Throttle | null,
): Promise<void> {
  const { clock } = attempt.context.ledger;
  const slice = attempt.run.slice ?? Number.POSITIVE_INFINITY;
  // The run's own pace moves only at the gate, which an item in another lane may not have reached.
  let { notBefore } = attempt.run;
  for (let taken = 0; taken < slice && (await pool.free()); ) {
    const items = await due.take(Math.min(batchSizeOf(attempt.run), slice - taken));
    const wait = Math.max(notBefore, attempt.run.notBefore) - clock();
    if (items.length === 0) return;
    if (taken === 0 ? wait > longestWaitInActivityMs : clock() + Math.max(0, wait) > pool.deadline) return;
    if (wait > 0) await writer.flush();
    await attempt.context.heartbeat(wait);
    if (throttle) await throttle.take(items.length, () => writer.flush());
    if (attempt.run.intervalMs > 0) ({ notBefore } = paced({ ...attempt.run, notBefore }, clock(), items.length));
    taken += items.length;
    const upcoming = !throttle && goesStraightOn(attempt.run) && taken < slice ? due.peek() : undefined;
    if (await pool.free()) pool.start(() => writer.apply(items, upcoming));
  }
}

/** Only then may the next row be locked as this one commits: nothing else is in hand, and nothing will be waited for. */
function goesStraightOn(run: Run): boolean {
  return stopBoundOf(run) === 1 && run.intervalMs === 0 && run.trial === null;
}

async function openWriter(attempt: Attempt, definition: Definition): Promise<RowWriter> {
  const { connections } = attempt.context;
  const revision = await attempt.reader.revision();
  const target = targetOf(definition);
  connections.checkWritable(target.table, Object.keys(revision.set));
  const { watched } = compileRules(definition, revision, attempt.run);
  const filter = new FilterCheck(attempt, definition, revision);
  return new RowWriter(attempt, target, await connections.table(target.table), watched, filter);
}

/** Reads one revision's work in order, so that no item is handed out twice. What is left is for the next attempt. */
class DueItems {
  private readonly attempt: Attempt;
  private readonly only: number | undefined;
  private ready: Item[] = [];
  private last: Item | undefined;
  private hasMore = true;

  constructor(attempt: Attempt, only: number | undefined) {
    this.attempt = attempt;
    this.only = only;
  }

  async take(count: number): Promise<Item[]> {
    if (this.ready.length <= count && this.hasMore) await this.read(count + 1);
    return this.ready.splice(0, batchLength(this.ready, count));
  }

  peek(): Item | undefined {
    return this.ready[0];
  }

  private async read(count: number): Promise<void> {
    const { reader, run, pageSize } = this.attempt;
    const limit = this.only === undefined ? Math.max(Math.min(pageSize, 250), count) : 1;
    const page = await (this.last
      ? reader.items.dueAfter(this.last, limit)
      : reader.items.due(runnableFrom(run), limit));
    this.last = page.at(-1);
    this.hasMore = this.only === undefined && page.length === limit;
    this.ready.push(
      ...page.filter(({ state, position }) => state !== 'started' && (this.only ?? position) === position),
    );
  }
}
