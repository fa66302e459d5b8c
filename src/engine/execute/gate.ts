import { Mutex } from 'async-mutex';
import { gateIsOpen } from '../../domain/rules/stop-bound.js';
import type { Item, Move } from '../../domain/run/item.js';
import { mustPause, paced } from '../../domain/run/pace.js';
import type { Run } from '../../domain/run/run.js';
import { afterAttempt, recount } from '../../domain/run/transitions.js';
import { numbered } from '../../domain/run/write-order.js';
import type { Attempt } from '../attempt.js';
import { recordOutcome } from './open-writes.js';

type Admission = Item[] | 'closed' | 'contested';

/** So many outcomes get a commit of their own, which the ledger can work on while the next batch is being written. */
const worthACommit = 50;

/** Takes a commit back that only some of a batch's items could enter. */
class Contested extends Error {}

/** The ledger's side of a row's write: one commit that passes the gate and journals the intent. */
export class Gate {
  private readonly attempt: Attempt;
  /** Outcomes ride in the next write's commit, which halves the commits. */
  private readonly unreported: Move[] = [];
  /** Each commit starts from the run as the one before left it. */
  private readonly mutex = new Mutex();

  constructor(attempt: Attempt) {
    this.attempt = attempt;
  }

  report(outcomes: readonly Move[]): void {
    this.unreported.push(...outcomes);
    // If this commit fails, they are still there for the next, which will fail loudly.
    if (outcomes.length >= worthACommit) this.flush().catch(() => {});
  }

  flush(): Promise<void> {
    return this.withOutcomes(async (outcomes) => {
      if (outcomes.length === 0 || (await this.advance(after(this.attempt.run, outcomes), outcomes))) return;
      await this.attempt.record(async (tx) => {
        for (const outcome of outcomes) await recordOutcome(tx, outcome);
      });
    });
  }

  /** Records all of the steps or none, and returns their items as they now are. */
  async admit(steps: readonly Move[]): Promise<Admission> {
    try {
      return await this.withOutcomes(
        async (outcomes) => (await this.admitUnread(outcomes, steps)) ?? this.admitUnderLock(outcomes, steps),
      );
    } catch (error) {
      if (error instanceof Contested) return 'contested';
      throw error;
    }
  }

  /** If `commit` throws, its outcomes wait for the next. */
  private async withOutcomes<T>(commit: (outcomes: Move[]) => Promise<T>): Promise<T> {
    const release = await this.mutex.acquire();
    try {
      const outcomes = [...this.unreported];
      const result = await commit(outcomes);
      this.unreported.splice(0, outcomes.length);
      return result;
    } finally {
      release();
    }
  }

  /** The gate is judged on the run as last seen, and the commit goes through only if the run still is that. */
  private async admitUnread(outcomes: readonly Move[], unnumbered: readonly Move[]): Promise<Item[] | null> {
    const settled = after(this.attempt.run, outcomes);
    if (!this.isOpen(settled)) return null;
    const steps = numbered(settled, unnumbered);
    const next = after(paced(settled, this.attempt.context.ledger.clock(), steps.length), steps);
    if (!(await this.advance(next, [...outcomes, ...steps]))) return null;
    return steps.map(({ from, to }) => ({ ...to, version: from.version + 1 }));
  }

  private admitUnderLock(outcomes: readonly Move[], steps: readonly Move[]): Promise<Admission> {
    return this.attempt.record(async (tx): Promise<Admission> => {
      for (const outcome of outcomes) await recordOutcome(tx, outcome);
      if (!this.isOpen(tx.run)) return 'closed';
      tx.run = paced(tx.run, tx.now, steps.length);
      const items: Item[] = [];
      for (const step of numbered(tx.run, steps)) {
        const item = await recordOutcome(tx, step);
        if (!item && items.length > 0) throw new Contested();
        if (!item) return 'contested';
        items.push(item);
      }
      return items;
    });
  }

  private isOpen(run: Run): boolean {
    return gateIsOpen(run, this.attempt.fence) && !mustPause(run);
  }

  private async advance(to: Run, moves: readonly Move[]): Promise<boolean> {
    const { run: from, context } = this.attempt;
    // A change of state needs its event.
    if (to.state !== from.state || !(await context.ledger.advance({ from, to, moves }))) return false;
    this.attempt.run = to;
    return true;
  }
}

function after(run: Run, moves: readonly Move[]): Run {
  return moves.reduce(afterAttempt, recount(run, moves));
}
